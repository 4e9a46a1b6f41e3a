apiVersion: v2
name: doorbell
version: 1.0.0
