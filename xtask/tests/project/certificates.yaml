# As much of cert-manager's Certificate as the manual's examples use.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: certificates.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Namespaced
  names: {kind: Certificate, plural: certificates}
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
              required: [issuerRef, secretName]
              properties:
                dnsNames: {type: array, items: {type: string}}
                issuerRef: {type: object, required: [name], properties: {name: {type: string}}}
                secretName: {type: string}
            status: {type: object, properties: {notAfter: {type: string}}}
