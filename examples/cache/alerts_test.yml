# For promtool test rules: each alert fires for the sick process, and not for the well one.
rule_files: [alerts.yml]
evaluation_interval: 30s
tests:
  - interval: 30s
    input_series:
      - {series: 'up{job="cache",instance="well"}', values: 1x30}
      - {series: 'up{job="cache",instance="sick"}', values: 0x30}
      - {series: 'cache_redis_up{instance="well"}', values: 1x30}
      - {series: 'cache_redis_up{instance="sick"}', values: 1x25 0x4}
      - {series: 'cache_shed_total{instance="well"}', values: 7x30}
      - {series: 'cache_shed_total{instance="sick"}', values: 0+60x30}
      - {series: 'cache_answers_total{instance="well",source="local"}', values: 0+900x30}
      - {series: 'cache_answers_total{instance="sick",source="local"}', values: 0+700x30}
      - {series: 'cache_answers_total{instance="well",source="database"}', values: 0+100x30}
      - {series: 'cache_answers_total{instance="sick",source="database"}', values: 0+300x30}
      - {series: 'cache_redis_errors_total{instance="well"}', values: 3x30}
      - {series: 'cache_redis_errors_total{instance="sick"}', values: 0+30x30}
      - {series: 'cache_redis_memory_used_bytes{instance="well"}', values: 95x30}
      - {series: 'cache_redis_memory_used_bytes{instance="sick"}', values: 95x30}
      - {series: 'cache_redis_memory_max_bytes{instance="well"}', values: 0x30}
      - {series: 'cache_redis_memory_max_bytes{instance="sick"}', values: 100x30}
      - {series: 'cache_redis_blocked_clients{instance="well"}', values: 0x30}
      - {series: 'cache_redis_blocked_clients{instance="sick"}', values: 2x30}
      - {series: 'gort_scheduling_delay_seconds_bucket{instance="well",le="0.01"}', values: 0+100x30}
      - {series: 'gort_scheduling_delay_seconds_bucket{instance="sick",le="0.01"}', values: 0+90x30}
      - {series: 'gort_scheduling_delay_seconds_bucket{instance="well",le="1"}', values: 0+100x30}
      - {series: 'gort_scheduling_delay_seconds_bucket{instance="sick",le="1"}', values: 0+100x30}
      - {series: 'gort_scheduling_delay_seconds_bucket{instance="well",le="+Inf"}', values: 0+100x30}
      - {series: 'gort_scheduling_delay_seconds_bucket{instance="sick",le="+Inf"}', values: 0+100x30}
      - {series: 'gort_goroutines{instance="well",state="network"}', values: 10000x30}
      - {series: 'gort_goroutines{instance="sick",state="network"}', values: 60000x30}
      - {series: 'process_open_fds{instance="well"}', values: 10x30}
      - {series: 'process_open_fds{instance="sick"}', values: 90x30}
      - {series: 'process_max_fds{instance="well"}', values: 100x30}
      - {series: 'process_max_fds{instance="sick"}', values: 100x30}
    alert_rule_test:
      - alertname: CacheDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: sick, severity: critical, job: cache}
            exp_annotations:
              summary: The cache does not answer scrapes.
      - alertname: CacheWithoutRedis
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: sick, severity: critical}
            exp_annotations:
              summary: The cache cannot reach Redis, so each process reads the database for itself.
      - alertname: CacheShedding
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: sick, severity: critical}
            exp_annotations:
              summary: Requests get 503, because the database cannot keep up with the misses.
      - alertname: CacheHitRateLow
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: Over a fifth of requests wait for the database.
      - alertname: RedisCommandsFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: Redis refuses commands, or keeps dropping out. It may be full, or read-only.
      - alertname: RedisMemoryHigh
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: Redis is near its memory limit, where it evicts items before their time.
      - alertname: RedisClientsBlocked
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: The cache never blocks in Redis, so something else shares a server that evicts.
      - alertname: GortSchedulingSlow
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: Runnable goroutines wait over 50 ms for a processor.
      - alertname: GortGoroutinesPilingUp
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: There are far more goroutines than the server allows connections.
      - alertname: DescriptorsRunningOut
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: The process has used four fifths of its file descriptors.
