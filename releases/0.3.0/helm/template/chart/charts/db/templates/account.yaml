apiVersion: v1
kind: ServiceAccount
metadata: {name: db} # é