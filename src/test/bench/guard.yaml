apiVersion: toolgate.dev/v1alpha1
kind: ToolGuard
metadata: {name: arguments}
spec:
  selector: {matchLabels: {app: agent}}
  match: [{domains: [guarded.example.com, files.stdio.internal]}]
  tools:
    - names: [read_file]
      require: [{expression: 'pathWithin(args.path, "/workspace")'}]
