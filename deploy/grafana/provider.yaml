apiVersion: 1
providers:
  - {name: nmt, type: file, options: {path: /dashboards}}
