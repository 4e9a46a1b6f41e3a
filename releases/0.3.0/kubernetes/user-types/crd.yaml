
{apiVersion: v1, kind: ConfigMap, metadata: {name: skipped}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.test-c263209d.test}
spec:
  group: test-c263209d.test
  scope: Namespaced
  names: {kind: Route, plural: routes}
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
                group: {type: string, default: web, description: Who serves it.}
                mode: {type: string, enum: [plain, tls], x-kubernetes-validations: [{rule: self == oldSelf}]}
                note: {type: string}
                retry: {type: object, default: {tries: 3}, properties: {tries: {type: integer}}}
                backends:
                  type: object
                  additionalProperties: {type: object, properties: {weight: {type: integer, default: 1}}}
            status: {type: object, properties: {phase: {type: string, default: Up}}, default: {}}
