{apiVersion: batch/v1, kind: Job, metadata: {annotations: {helm.sh/hook: 'post-upgrade', }, name: announce}, spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'lab.test/busybox:1', command: [sh, -c, 'exit 0']}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {annotations: {helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-delete-policy: hook-succeeded}, name: migrate}, spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'lab.test/busybox:1', command: [sh, -c, 'true']}]}}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {annotations: {helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-weight: '-1', helm.sh/hook-delete-policy: hook-succeeded}, name: script}, data: {colour: grey}}
---
{apiVersion: batch/v1, kind: Job, metadata: {annotations: {helm.sh/hook: 'test', }, name: test}, spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'lab.test/busybox:1', command: [sh, -c, 'true']}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: seed}, spec: {ttlSecondsAfterFinished: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'lab.test/busybox:1', command: [sh, -c, 'true']}]}}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: look}, data: {colour: amber}}