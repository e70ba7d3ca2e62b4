global:
  scrape_interval: 5s

scrape_configs:
  - job_name: nmt
    static_configs: [{targets: ["trainer:9464"]}]
