# Written by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: toolguards.toolgate.dev}
spec:
  group: toolgate.dev
  names:
    kind: ToolGuard
    plural: toolguards
    shortNames: [tg]
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Accepted, type: string, jsonPath: '.status.conditions[?(@.type=="Accepted")].status'}
    - {name: ResolvedRefs, type: string, jsonPath: '.status.conditions[?(@.type=="ResolvedRefs")].status'}
    - {name: Programmed, type: string, jsonPath: '.status.conditions[?(@.type=="Programmed")].status'}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        type: object
        required: [apiVersion, kind, metadata, spec]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            type: object
            description: The policy.
            required: [selector, match]
            properties:
              selector:
                type: object
                description: The calling Pods that this applies to. {} is all Pods of its namespace, or of every namespace for a global kind.
                properties:
                  matchLabels:
                    type: object
                    description: Labels that a Pod must have.
                    additionalProperties: {type: string}
                  matchExpressions:
                    type: array
                    description: Tests that its labels must pass.
                    items:
                      type: object
                      required: [key, operator]
                      properties:
                        key: {type: string, description: The label to look at.}
                        operator:
                          type: string
                          enum: [In, NotIn, Exists, DoesNotExist]
                          description: How to test it.
                        values:
                          type: array
                          description: For In and NotIn.
                          items: {type: string}
              match:
                type: array
                description: The guard applies if any entry matches. Name paths if the host serves anything besides MCP.
                items:
                  type: object
                  required: [domains]
                  properties:
                    domains:
                      type: array
                      description: Names, addresses, or *. A wildcard such as *.example.com takes any depth, but not example.com. Case and a final dot are ignored. Write an international name in its xn-- form.
                      items: {type: string}
                    paths:
                      type: array
                      description: One must match.
                      items:
                        type: object
                        required: [value]
                        properties:
                          type:
                            type: string
                            enum: [Exact, Prefix, Regex]
                            description: Prefix by default, so /admin matches /administrator. A Regex is RE2, and not anchored.
                          value: {type: string, description: 'What to compare the path with, without its query.'}
                    methods:
                      type: array
                      description: One must match.
                      items:
                        type: string
                        enum: [GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS, CONNECT, TRACE]
                    ports:
                      type: array
                      description: One must match.
                      items: {type: integer, minimum: 1, maximum: 65535}
                    schemes:
                      type: array
                      description: One must match.
                      items: {type: string}
                    headers:
                      type: array
                      description: All must match. A repeated header counts by its last value.
                      items:
                        type: object
                        required: [name, value]
                        properties:
                          name: {type: string, description: Which one to look at.}
                          type:
                            type: string
                            enum: [Exact, Prefix, Regex]
                            description: Exact by default. A Regex is RE2, and not anchored.
                          value: {type: string, description: What to compare its value with.}
                    queryParams:
                      type: array
                      description: All must match. A repeated key counts by its first value, decoded.
                      items:
                        type: object
                        required: [name, value]
                        properties:
                          name: {type: string, description: Which one to look at.}
                          type:
                            type: string
                            enum: [Exact, Prefix, Regex]
                            description: Exact by default. A Regex is RE2, and not anchored.
                          value: {type: string, description: What to compare its value with.}
              denyAs:
                type: string
                enum: [ToolError, JsonRpcError, Http]
                description: The form that a denial takes. ToolError by default.
              hideDeniedTools: {type: boolean, description: 'Leaves out of tools/list the tools that a profile denies, or that fail a rule which reads neither args nor request. true by default.'}
              tools:
                type: array
                description: Conditions on calls. Every entry that covers a tool applies.
                items:
                  type: object
                  properties:
                    names:
                      type: array
                      description: Exact names. Without any, the entry covers every tool.
                      items: {type: string}
                    require:
                      type: array
                      description: All must hold.
                      items:
                        type: object
                        required: [expression]
                        properties:
                          expression: {type: string, description: 'A CEL condition that a call must meet, of up to 2,048 characters. An error denies.'}
                          message: {type: string, description: What the agent is told if it does not.}
                    approval:
                      type: object
                      description: Calls wait until a person approves them.
                      properties:
                        when: {type: string, description: 'A CEL condition that picks the calls. Without it, or if it fails, a call waits.'}
                        timeout: {type: string, description: 'How long a call waits before it is denied, from 1s to 24h. 5m by default.'}
                    rateLimit:
                      type: object
                      description: How often they may be called.
                      required: [calls, per]
                      properties:
                        calls: {type: integer, minimum: 1, maximum: 100000, description: How many are let through.}
                        per: {type: string, description: 'In how long, from 1s to 24h.'}
                    pin: {type: string, description: The digest that one tool's definition must have.}
                    marks:
                      type: array
                      description: An allowed call gives its Pod the label mark.toolgate.dev/NAME for each.
                      items: {type: string}
              require:
                type: array
                description: Conditions on any request that has a body, over body, pod and request.
                items:
                  type: object
                  required: [expression]
                  properties:
                    expression: {type: string, description: 'A CEL condition that a call must meet, of up to 2,048 characters. An error denies.'}
                    message: {type: string, description: What the agent is told if it does not.}
              secrets:
                type: object
                description: What becomes of messages that hold a credential or a private key.
                properties:
                  inRequests:
                    type: string
                    enum: [Allow, Deny]
                    description: Allow by default.
                  inReplies:
                    type: string
                    enum: [Allow, Redact, Deny]
                    description: Allow by default. Redact writes [REDACTED]. Deny puts an error in place of a result, or cuts the stream.
                  exceptTools:
                    type: array
                    description: Exact names of tools whose calls and results may hold secrets.
                    items: {type: string}
              resources:
                type: object
                description: What may be read, subscribed to or completed. Everything by default. A tool's result can still embed any resource.
                required: [allow]
                properties:
                  allow:
                    type: array
                    description: URIs, each exact or ending in *. One with a .. segment matches no prefix.
                    items: {type: string}
              prompts:
                type: object
                description: What may be fetched or completed. Everything by default.
                required: [allow]
                properties:
                  allow:
                    type: array
                    description: Exact names.
                    items: {type: string}
          status:
            type: object
            description: Whether the policy is in force.
            properties:
              observedGeneration: {type: integer, description: The last generation that the gateway read.}
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                description: What the gateway made of it.
                items:
                  type: object
                  required: [type, status]
                  properties:
                    type: {type: string, description: 'Accepted, ResolvedRefs, Programmed or Propagated.'}
                    status:
                      type: string
                      enum: ['True', 'False', Unknown]
                      description: Whether it holds.
                    reason: {type: string, description: 'Why, in a word.'}
                    message: {type: string, description: 'Why, for people.'}
                    observedGeneration: {type: integer, description: The generation that it speaks of.}
                    lastTransitionTime: {type: string, format: date-time, description: When its status last changed.}
