# Written by scripts/generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: globaltrafficpolicies.agents.kruise.io}
spec:
  group: agents.kruise.io
  names:
    kind: GlobalTrafficPolicy
    plural: globaltrafficpolicies
    shortNames: [gtp]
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
              egress:
                type: object
                description: Connections that the Pods open.
                properties:
                  rules:
                    type: array
                    description: The first match decides, and no match rejects.
                    items:
                      type: object
                      required: [action]
                      properties:
                        action:
                          type: string
                          enum: [allow, reject]
                          description: What happens to a connection that matches.
                        from:
                          type: array
                          description: 'Sources, with one field to an entry; all by default. In egress this is the Pod''s own address: it narrows an allow, and a reject ignores it.'
                          items:
                            type: object
                            properties:
                              cidr: {type: string, description: 'A range of addresses, or one address.'}
                              fqdn: {type: string, description: 'A host name, or a wildcard such as *.example.com. An exact name also matches a connection to its address that gives no name, and in a reject, one that gives another.'}
                              service:
                                type: object
                                description: The addresses of a Service and its endpoints, ready or not. The name * means all Services of the namespace.
                                required: [name]
                                properties:
                                  name: {type: string, description: The object's name.}
                                  namespace: {type: string, description: 'Where it is. By default a namespaced policy''s own; for a global one, the caller''s, or for a Service the system namespace.'}
                              workload:
                                type: object
                                description: The addresses of some Pods.
                                required: [namespace, selector]
                                properties:
                                  namespace: {type: string, description: Where the Pods are.}
                                  selector:
                                    type: object
                                    description: Labels that they have.
                                    additionalProperties: {type: string}
                        to:
                          type: array
                          description: Destinations, with one field to an entry; all by default. In ingress this is the Pod's own address, as from is in egress.
                          items:
                            type: object
                            properties:
                              cidr: {type: string, description: 'A range of addresses, or one address.'}
                              fqdn: {type: string, description: 'A host name, or a wildcard such as *.example.com. An exact name also matches a connection to its address that gives no name, and in a reject, one that gives another.'}
                              service:
                                type: object
                                description: The addresses of a Service and its endpoints, ready or not. The name * means all Services of the namespace.
                                required: [name]
                                properties:
                                  name: {type: string, description: The object's name.}
                                  namespace: {type: string, description: 'Where it is. By default a namespaced policy''s own; for a global one, the caller''s, or for a Service the system namespace.'}
                              workload:
                                type: object
                                description: The addresses of some Pods.
                                required: [namespace, selector]
                                properties:
                                  namespace: {type: string, description: Where the Pods are.}
                                  selector:
                                    type: object
                                    description: Labels that they have.
                                    additionalProperties: {type: string}
                        ports:
                          type: array
                          description: Destination ports. By default, every port of every protocol.
                          items:
                            type: object
                            properties:
                              protocol:
                                type: string
                                enum: [TCP, UDP, ICMP, SCTP]
                                description: By default, TCP in an allow and every protocol in a reject.
                              port: {type: integer, minimum: 1, maximum: 65535, description: 'One port, or the first of a range.'}
                              endPort: {type: integer, minimum: 1, maximum: 65535, description: The last of the range.}
              ingress:
                type: object
                description: Connections to the Pods. Only node mode and lockdown enforce this.
                properties:
                  rules:
                    type: array
                    description: The first match decides, and no match rejects.
                    items:
                      type: object
                      required: [action]
                      properties:
                        action:
                          type: string
                          enum: [allow, reject]
                          description: What happens to a connection that matches.
                        from:
                          type: array
                          description: 'Sources, with one field to an entry; all by default. In egress this is the Pod''s own address: it narrows an allow, and a reject ignores it.'
                          items:
                            type: object
                            properties:
                              cidr: {type: string, description: 'A range of addresses, or one address.'}
                              fqdn: {type: string, description: 'A host name, or a wildcard such as *.example.com. An exact name also matches a connection to its address that gives no name, and in a reject, one that gives another.'}
                              service:
                                type: object
                                description: The addresses of a Service and its endpoints, ready or not. The name * means all Services of the namespace.
                                required: [name]
                                properties:
                                  name: {type: string, description: The object's name.}
                                  namespace: {type: string, description: 'Where it is. By default a namespaced policy''s own; for a global one, the caller''s, or for a Service the system namespace.'}
                              workload:
                                type: object
                                description: The addresses of some Pods.
                                required: [namespace, selector]
                                properties:
                                  namespace: {type: string, description: Where the Pods are.}
                                  selector:
                                    type: object
                                    description: Labels that they have.
                                    additionalProperties: {type: string}
                        to:
                          type: array
                          description: Destinations, with one field to an entry; all by default. In ingress this is the Pod's own address, as from is in egress.
                          items:
                            type: object
                            properties:
                              cidr: {type: string, description: 'A range of addresses, or one address.'}
                              fqdn: {type: string, description: 'A host name, or a wildcard such as *.example.com. An exact name also matches a connection to its address that gives no name, and in a reject, one that gives another.'}
                              service:
                                type: object
                                description: The addresses of a Service and its endpoints, ready or not. The name * means all Services of the namespace.
                                required: [name]
                                properties:
                                  name: {type: string, description: The object's name.}
                                  namespace: {type: string, description: 'Where it is. By default a namespaced policy''s own; for a global one, the caller''s, or for a Service the system namespace.'}
                              workload:
                                type: object
                                description: The addresses of some Pods.
                                required: [namespace, selector]
                                properties:
                                  namespace: {type: string, description: Where the Pods are.}
                                  selector:
                                    type: object
                                    description: Labels that they have.
                                    additionalProperties: {type: string}
                        ports:
                          type: array
                          description: Destination ports. By default, every port of every protocol.
                          items:
                            type: object
                            properties:
                              protocol:
                                type: string
                                enum: [TCP, UDP, ICMP, SCTP]
                                description: By default, TCP in an allow and every protocol in a reject.
                              port: {type: integer, minimum: 1, maximum: 65535, description: 'One port, or the first of a range.'}
                              endPort: {type: integer, minimum: 1, maximum: 65535, description: The last of the range.}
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
