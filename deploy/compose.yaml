# A training run with its dashboard, at http://localhost:3000. See docs/guides/monitoring.md.
name: nmt

services:
  trainer:
    build: {context: .., target: cpu}
    command: nmt-train ${NMT_FLAGS:--demo -end_epoch 0 -time_limit 3600} -resume -metrics_port 9464 -metrics_host 0.0.0.0
    volumes: ["${NMT_FOLDER:-work}:/work"]
    # SIGTERM makes the run save, which may take a while.
    stop_grace_period: 2m

  prometheus:
    image: prom/prometheus:v2.53.4
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - metrics:/prometheus

  grafana:
    image: grafana/grafana:11.6.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/training.json
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/nmt.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/nmt.yaml:ro
      - ./grafana/training.json:/dashboards/training.json:ro

volumes:
  work:
  metrics:
