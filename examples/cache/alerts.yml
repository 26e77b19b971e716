groups:
  - name: cache
    rules:
      - alert: CacheDown
        expr: up{job="cache"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The cache does not answer scrapes.
      - alert: CacheWithoutRedis
        expr: cache_redis_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The cache cannot reach Redis, so each process reads the database for itself.
      - alert: CacheShedding
        expr: rate(cache_shed_total[1m]) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Requests get 503, because the database cannot keep up with the misses.
      - alert: CacheHitRateLow
        expr: >
          sum without (source) (rate(cache_answers_total{source!="database"}[5m]))
          / (sum without (source) (rate(cache_answers_total[5m])) > 1) < 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of requests wait for the database.
      - alert: RedisCommandsFailing
        expr: rate(cache_redis_errors_total[5m]) > 0.1 and cache_redis_up == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Redis refuses commands, or keeps dropping out. It may be full, or read-only.
      - alert: RedisMemoryHigh
        expr: cache_redis_memory_used_bytes / (cache_redis_memory_max_bytes > 0) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Redis is near its memory limit, where it evicts items before their time.
      - alert: RedisClientsBlocked
        expr: cache_redis_blocked_clients > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The cache never blocks in Redis, so something else shares a server that evicts.

  - name: runtime
    rules:
      - alert: GortSchedulingSlow
        expr: histogram_quantile(0.99, rate(gort_scheduling_delay_seconds_bucket[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Runnable goroutines wait over 50 ms for a processor.
      - alert: GortGoroutinesPilingUp
        expr: sum without (state) (gort_goroutines) > 50000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: There are far more goroutines than the server allows connections.
      - alert: DescriptorsRunningOut
        expr: process_open_fds / process_max_fds > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The process has used four fifths of its file descriptors.
