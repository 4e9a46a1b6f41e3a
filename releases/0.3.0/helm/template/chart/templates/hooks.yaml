{kind: Pod, metadata: {annotations: {helm.sh/hook: test}}}
---
{kind: Job, metadata: {annotations: {helm.sh/hook: pre-install}}}