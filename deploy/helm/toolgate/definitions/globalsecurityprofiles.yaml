# Written by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: globalsecurityprofiles.agents.kruise.io}
spec:
  group: agents.kruise.io
  names:
    kind: GlobalSecurityProfile
    plural: globalsecurityprofiles
    shortNames: [gsp]
  scope: Cluster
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
            required: [selector]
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
              priority: {type: integer, minimum: 0, maximum: 2147483647, description: Lower goes first. 1000 by default.}
              rules:
                type: array
                description: Tried in order.
                items:
                  type: object
                  required: [name, match, actions]
                  properties:
                    name: {type: string, description: Unique in the profile. Decisions cite it.}
                    match:
                      type: array
                      description: The rule applies if all the fields of any entry match.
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
                    actions:
                      type: object
                      description: What it then does.
                      properties:
                        bypass: {type: boolean, description: 'Forwards the request, and skips the rules that follow.'}
                        block:
                          type: object
                          description: Answers the request, which is never forwarded.
                          properties:
                            statusCode: {type: integer, minimum: 200, maximum: 599, description: 403 by default.}
                            body: {type: string, description: The text of the answer.}
                        mcpToolPolicy:
                          type: object
                          description: Which MCP tools may be called.
                          required: [rules]
                          properties:
                            rules:
                              type: array
                              description: The first match decides.
                              items:
                                type: object
                                required: [method, action]
                                properties:
                                  method: {type: string, description: The JSON-RPC method. Only tools/call is enforced.}
                                  toolNames:
                                    type: array
                                    description: Exact names. Without any, the rule covers every tool.
                                    items: {type: string}
                                  action:
                                    type: string
                                    enum: [allow, deny]
                                    description: What happens to a call that matches.
                            defaultAction:
                              type: string
                              enum: [allow, deny]
                              description: For a call that no rule matches, and for an unreadable body. deny by default.
                            unsupportedVersionAction:
                              type: string
                              enum: [deny, passthrough]
                              description: For a missing or unknown MCP version. deny by default; passthrough lets the call go unjudged.
                            denyResponse:
                              type: object
                              description: What a denied caller gets. Avoid 404 and 400, which clients take for the end of their session.
                              properties:
                                statusCode: {type: integer, minimum: 200, maximum: 599, description: 403 by default.}
                                body: {type: string, description: The text of the answer.}
                        headerManipulation:
                          type: object
                          description: Changes the request's headers, and a later change wins. It cannot set content-length or transfer-encoding, nor change host, trailer, proxy-authenticate or a hop-by-hop header.
                          properties:
                            set:
                              type: array
                              description: Up to 16 headers to add or replace, named in lower case. A value is a Go template of up to 2,048 characters; if it fails, or gives a control character, the request gets 500.
                              items:
                                type: object
                                required: [name, value]
                                properties:
                                  name: {type: string, description: The header's name.}
                                  value: {type: string, description: Its value.}
                            remove:
                              type: array
                              description: Up to 16 other headers to drop, named in lower case.
                              items: {type: string}
                        tls:
                          type: object
                          description: Decides on a TLS connection without inspecting it. The rule can match only on domains and ports, and have no other action but audit.
                          required: [action]
                          properties:
                            action:
                              type: string
                              enum: [Deny, Passthrough]
                              description: Close it, or relay it unread.
                        tokenTransformation:
                          type: object
                          description: Adds a credential that the sandbox never holds.
                          properties:
                            type:
                              type: string
                              enum: [ApiKey, AliyunSTS, OAuth2]
                              description: How the credential is used. ApiKey by default.
                            disabled: {type: boolean, description: Turns this action off.}
                            failStrategy:
                              type: string
                              enum: [Block, Allow, Ignore]
                              description: With no credential. Block, the default, answers 403; the others go on without it.
                            credentialRef:
                              type: object
                              description: Where the credential comes from.
                              properties:
                                secret:
                                  type: object
                                  description: A Secret that holds it.
                                  required: [name]
                                  properties:
                                    name: {type: string, description: The object's name.}
                                    namespace: {type: string, description: 'Where it is. By default a namespaced policy''s own; for a global one, the caller''s, or for a Service the system namespace.'}
                                credentialProvider:
                                  type: object
                                  description: Fetches it from the gateway's --credential-provider.
                                  required: [name]
                                  properties:
                                    name: {type: string, description: What to ask the provider for.}
                                    namespace: {type: string, description: 'Accepted, and not used.'}
                                    parameters:
                                      type: object
                                      description: Sent along with the question.
                                      additionalProperties:
                                        type: object
                                        properties:
                                          value: {type: string, description: 'Text, taken as it is.'}
                                          template: {type: string, description: A Go template.}
                                          cel: {type: string, description: A CEL expression.}
                                kind:
                                  type: string
                                  enum: [Secret, CredentialProvider]
                                  description: The older way to name a source, with name.
                                name: {type: string, description: Goes with kind.}
                                namespace: {type: string, description: Goes with kind.}
                            apiKey:
                              type: object
                              description: 'For ApiKey: where it goes in the request.'
                              properties:
                                when:
                                  type: object
                                  description: Sets targetHeader only on requests that match.
                                  required: [header, pattern]
                                  properties:
                                    header: {type: string, description: The request header to look at.}
                                    pattern: {type: string, description: An RE2 expression for its value.}
                                targetHeader: {type: string, description: The header to set. Authorization by default.}
                                valueTemplate: {type: string, description: A Go template for targetHeader's value.}
                                targetHeaders:
                                  type: object
                                  description: Several headers to set, in place of targetHeader.
                                  properties:
                                    names:
                                      type: array
                                      description: Header names.
                                      items: {type: string}
                                    cel: {type: string, description: A CEL expression that gives header names.}
                                value:
                                  type: object
                                  description: The value for each of targetHeaders.
                                  properties:
                                    value: {type: string, description: 'Text, taken as it is.'}
                                    template: {type: string, description: A Go template.}
                                    cel: {type: string, description: A CEL expression.}
                            oauth2:
                              type: object
                              description: 'For OAuth2: what this rule does. It needs a credentialProvider without parameters, and failStrategy Block.'
                              required: [operation]
                              properties:
                                operation:
                                  type: object
                                  description: Exactly one part of the device flow.
                                  properties:
                                    deviceAuthorization: {x-kubernetes-preserve-unknown-fields: true, type: object, description: 'Answers for the device authorization endpoint. Write {}.'}
                                    token:
                                      type: object
                                      description: Answers for the token endpoint, with placeholders.
                                      properties:
                                        allowedGrantTypes:
                                          type: array
                                          description: The grant_type values to accept. Any by default.
                                          items: {type: string}
                                    resource: {x-kubernetes-preserve-unknown-fields: true, type: object, description: 'Puts the access token into the request. Write {}.'}
                                customResponse:
                                  type: object
                                  description: Fields to add to the gateway's replies, other than the standard ones.
                                  properties:
                                    success: {x-kubernetes-preserve-unknown-fields: true, type: object, description: Added when the operation token succeeds.}
                                    error: {x-kubernetes-preserve-unknown-fields: true, type: object, description: Added to each error.}
                                    authorizationRequired: {x-kubernetes-preserve-unknown-fields: true, type: object, description: Added over those when the user must authorize again.}
                        audit:
                          type: array
                          description: Webhooks for this rule, in place of the profile's.
                          items:
                            type: object
                            required: [name, webhook]
                            properties:
                              name: {type: string, description: Unique in its list.}
                              when: {type: string, description: 'A CEL condition. Without one, every request is reported.'}
                              webhook:
                                type: object
                                description: Where events go.
                                required: [url]
                                properties:
                                  url: {type: string, description: A Go template for the receiver's URL.}
                                  request:
                                    type: object
                                    description: What to send.
                                    properties:
                                      method:
                                        type: string
                                        enum: [POST, PUT, PATCH]
                                        description: POST by default.
                                      headers:
                                        type: array
                                        description: Their values are Go templates.
                                        items:
                                          type: object
                                          required: [name, value]
                                          properties:
                                            name: {type: string, description: The header's name.}
                                            value: {type: string, description: Its value.}
                                      body:
                                        type: object
                                        description: Either json or text.
                                        properties:
                                          json: {x-kubernetes-preserve-unknown-fields: true, type: object, description: A JSON object whose strings are Go templates.}
                                          text: {type: string, description: A Go template.}
                                  timeout: {type: string, description: 'For one attempt, from 500ms to 30s. 2s by default.'}
                        httpCallout:
                          type: object
                          description: Has a provider judge the request, its reply, or both.
                          required: [provider]
                          properties:
                            provider:
                              type: object
                              description: Whom to ask.
                              required: [name]
                              properties:
                                name: {type: string, description: As the gateway's --callout names it.}
                            request:
                              type: object
                              description: Asks before the request is sent. {} sends only metadata.
                              properties:
                                headers:
                                  type: object
                                  description: Whether the provider sees the headers.
                                  properties:
                                    enabled: {type: boolean, description: 'Without a filter, this sends credentials too.'}
                                    filter:
                                      type: object
                                      description: Exactly one of its lists.
                                      properties:
                                        allowList:
                                          type: array
                                          description: Only these headers.
                                          items: {type: string}
                                        denyList:
                                          type: array
                                          description: All headers but these.
                                          items: {type: string}
                                body:
                                  type: object
                                  description: Whether the provider sees the body.
                                  properties:
                                    enabled: {type: boolean, description: 'Holds the whole body, which must be UTF-8.'}
                                    maxBytes: {type: integer, minimum: 1, maximum: 8388608, description: A longer body is a failure. 1 MiB by default.}
                            response:
                              type: object
                              description: Asks before the reply is passed on. {} sends only metadata.
                              properties:
                                headers:
                                  type: object
                                  description: Whether the provider sees the headers.
                                  properties:
                                    enabled: {type: boolean, description: 'Without a filter, this sends credentials too.'}
                                    filter:
                                      type: object
                                      description: Exactly one of its lists.
                                      properties:
                                        allowList:
                                          type: array
                                          description: Only these headers.
                                          items: {type: string}
                                        denyList:
                                          type: array
                                          description: All headers but these.
                                          items: {type: string}
                                body:
                                  type: object
                                  description: Whether the provider sees the body.
                                  properties:
                                    enabled: {type: boolean, description: 'Holds the whole body, which must be UTF-8.'}
                                    maxBytes: {type: integer, minimum: 1, maximum: 8388608, description: A longer body is a failure. 1 MiB by default.}
                            failStrategy:
                              type: string
                              enum: [Block, Allow, Ignore]
                              description: When the callout fails. Block, the default, answers 500; the others go on without it.
              inputs:
                type: array
                description: Data for CEL and templates.
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, description: What expressions call it.}
                    inline:
                      type: object
                      description: Its values.
                      additionalProperties: {type: string}
                    configMap:
                      type: object
                      description: A ConfigMap that holds its values. While it is missing, only the expressions that read inputs fail.
                      required: [name]
                      properties:
                        name: {type: string, description: The object's name.}
                        namespace: {type: string, description: 'Where it is. By default a namespaced policy''s own; for a global one, the caller''s, or for a Service the system namespace.'}
              audit:
                type: array
                description: Webhooks for the rules that have none of their own.
                items:
                  type: object
                  required: [name, webhook]
                  properties:
                    name: {type: string, description: Unique in its list.}
                    when: {type: string, description: 'A CEL condition. Without one, every request is reported.'}
                    webhook:
                      type: object
                      description: Where events go.
                      required: [url]
                      properties:
                        url: {type: string, description: A Go template for the receiver's URL.}
                        request:
                          type: object
                          description: What to send.
                          properties:
                            method:
                              type: string
                              enum: [POST, PUT, PATCH]
                              description: POST by default.
                            headers:
                              type: array
                              description: Their values are Go templates.
                              items:
                                type: object
                                required: [name, value]
                                properties:
                                  name: {type: string, description: The header's name.}
                                  value: {type: string, description: Its value.}
                            body:
                              type: object
                              description: Either json or text.
                              properties:
                                json: {x-kubernetes-preserve-unknown-fields: true, type: object, description: A JSON object whose strings are Go templates.}
                                text: {type: string, description: A Go template.}
                        timeout: {type: string, description: 'For one attempt, from 500ms to 30s. 2s by default.'}
              tcpRules:
                type: array
                description: Tried after the rules. The first match ends the chain of profiles.
                items:
                  type: object
                  required: [name, match, action]
                  properties:
                    name: {type: string, description: Unique in its list. Decisions cite it.}
                    match:
                      type: array
                      description: The rule applies if all the fields of any entry match.
                      items:
                        type: object
                        properties:
                          cidrs:
                            type: array
                            description: Ranges or bare addresses. One must match.
                            items: {type: string}
                          ports:
                            type: array
                            description: One must match.
                            items: {type: integer, minimum: 1, maximum: 65535}
                    action:
                      type: string
                      enum: [Allow, Deny]
                      description: Deny answers 403 or closes the tunnel. Allow skips later profiles, with their tool policies.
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
