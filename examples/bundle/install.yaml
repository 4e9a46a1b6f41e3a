# The order does not matter: the Namespace and the CRD are written first.
apiVersion: lighting.example/v1
kind: Lamp
metadata:
  name: desk
spec:
  watts: 40
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: schedule
data:
  dawn: "06:30"
  dusk: "19:00"
---
apiVersion: v1
kind: Secret
metadata:
  name: switchboard
stringData:
  password: first-password
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: lamps.lighting.example
spec:
  group: lighting.example
  scope: Namespaced
  names:
    kind: Lamp
    plural: lamps
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                watts:
                  type: integer
---
apiVersion: v1
kind: Namespace
metadata:
  name: lighting
