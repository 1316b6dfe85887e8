apiVersion: v2
name: armature
description: The frontend and backend of an Azure resource provider
version: 0.1.0
kubeVersion: ">=1.30.0-0"
