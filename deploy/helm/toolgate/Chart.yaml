apiVersion: v2
name: toolgate
description: "An egress gateway for AI-agent sandboxes: a denied MCP tool call never reaches the server."
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
