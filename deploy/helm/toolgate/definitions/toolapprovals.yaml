# Gateways write these objects, so no manifest reader or editor needs a schema of them.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: toolapprovals.toolgate.dev
spec:
  group: toolgate.dev
  names: {kind: ToolApproval, plural: toolapprovals, shortNames: [ta]}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Pod, type: string, jsonPath: .spec.pod}
        - {name: Tool, type: string, jsonPath: .spec.tool}
        - {name: Server, type: string, jsonPath: .spec.server}
        - {name: Decision, type: string, jsonPath: .status.decision}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A tool call that waits for a person.
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: "!has(oldSelf.status) || (has(self.status) && self.status == oldSelf.status)"
              message: a decision is final
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: The call. Its tool and arguments are a sandbox's text.
              type: object
              required: [pod, server, tool, arguments, expires, binding]
              x-kubernetes-validations:
                - {rule: self == oldSelf, message: the call cannot be changed}
              properties:
                pod: {type: string, description: The caller.}
                server: {type: string, description: "The server's URL, without its query."}
                tool: {type: string, description: The tool's name.}
                arguments: {type: string, description: "The arguments as JSON, exactly as they were sent."}
                rest: {type: string, description: "Any other members of the message, but for id and _meta."}
                rule: {type: string, description: The guard and the entry that ask.}
                expires: {type: string, format: date-time, description: When silence denies the call.}
                binding: {type: string, description: A digest of the caller and the call.}
            status:
              description: The answer. Whoever may patch it may decide.
              type: object
              required: [decision, by]
              properties:
                decision: {type: string, enum: [Approved, Denied]}
                by: {type: string, minLength: 1, maxLength: 512, description: "Your user name, as kubectl auth whoami prints it."}
