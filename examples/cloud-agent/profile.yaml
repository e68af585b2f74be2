# Cloud agents sign their calls to Alibaba Cloud with dummy keys, and the gateway signs them again.
apiVersion: agents.kruise.io/v1alpha1
kind: SecurityProfile
metadata:
  name: cloud
  namespace: agent-workloads
spec:
  selector:
    matchLabels:
      app: cloud-agent
  rules:
    - name: sign
      match:
        - domains: [ecs.cn-hangzhou.aliyuncs.com, reports.oss-cn-hangzhou.aliyuncs.com]
          schemes: [https]
      actions:
        tokenTransformation:
          type: AliyunSTS
          # STS keys expire. Replace the Secret in time, or name a credentialProvider here.
          credentialRef:
            secret: {name: cloud}
---
apiVersion: v1
kind: Secret
metadata:
  name: cloud
  namespace: agent-workloads
stringData:
  accessKeyId: STS.example-id
  accessKeySecret: example-secret
  securityToken: example/token+==
