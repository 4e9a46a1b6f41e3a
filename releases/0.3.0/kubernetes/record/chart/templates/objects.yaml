
{apiVersion: v1, kind: ConfigMap, metadata: {name: look}, data: {colour: teal}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: migrated, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: farewell, annotations: {helm.sh/hook: pre-delete, helm.sh/resource-policy: keep}}}
