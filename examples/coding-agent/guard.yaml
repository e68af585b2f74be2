# For the reference filesystem server, run over stdio under the name "files".
apiVersion: toolgate.dev/v1alpha1
kind: ToolGuard
metadata:
  name: files
  namespace: agents
spec:
  selector:
    matchLabels:
      app: coder
  match:
    - domains: [files.stdio.internal]
  tools:
    - require:
        # Tools that fail this rule also leave the list.
        - expression: 'tool in ["read_text_file", "list_directory", "list_allowed_directories", "write_file"]'
          message: this tool is not allowed
    - names: [write_file]
      require:
        - expression: 'pathWithin(args.path, "/tmp/drafts")'
          message: only files under /tmp/drafts can be written
