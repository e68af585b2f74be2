# Wiki agents log in with the OAuth device flow, and never hold a token.
# The gateway needs --credential-provider and --credential-provider-token-file.
apiVersion: agents.kruise.io/v1alpha1
kind: SecurityProfile
metadata:
  name: wiki
  namespace: agent-workloads
spec:
  selector:
    matchLabels:
      app: wiki-agent
  rules:
    # The gateway answers these two itself.
    - name: log-in
      match:
        - domains: [login.example.com]
          paths: [{type: Exact, value: /oauth/device}]
      actions:
        tokenTransformation:
          type: OAuth2
          credentialRef:
            credentialProvider: {name: wiki}
          oauth2:
            operation: {deviceAuthorization: {}}
    - name: token
      match:
        - domains: [login.example.com]
          paths: [{type: Exact, value: /oauth/token}]
      actions:
        tokenTransformation:
          type: OAuth2
          credentialRef:
            credentialProvider: {name: wiki}
          oauth2:
            operation: {token: {}}
    # Otherwise the agent could log in by another path, and keep the token.
    - name: no-other-login
      match:
        - domains: [login.example.com]
      actions:
        block: {statusCode: 403}
    - name: pages
      match:
        - domains: [wiki.example.com]
          paths: [{type: Prefix, value: /api/}]
      actions:
        tokenTransformation:
          type: OAuth2
          credentialRef:
            credentialProvider: {name: wiki}
          oauth2:
            operation: {resource: {}}
            customResponse:
              authorizationRequired: {hint: Log in again.}
