# Alerts about Corrobit itself. Scrape the coordinators as the job `corrobit`, one job for each
# federation, and the nodes as `corrobit-node`.
groups:
  - name: corrobit
    rules:
      - alert: CorrobitNoneActive
        expr: absent(corrobit_active{job="corrobit"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations: {summary: 'No coordinator is active, so no failure is named or paged'}
      - alert: CorrobitReplicaDown
        expr: up{job="corrobit"} == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'The coordinator {{ $labels.instance }} does not answer'}
      - alert: CorrobitStoreFailing
        expr: corrobit_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.instance }} cannot store, so it acknowledges nothing'}
      - alert: CorrobitRegionBehind
        expr: corrobit_region_behind_seconds > 30
        for: 1m
        labels: {severity: critical}
        annotations: {summary: 'No replica keeps up with {{ $labels.region }}, so its pages wait'}
      - alert: CorrobitPagesStuck
        expr: corrobit_undelivered > 0 and increase(corrobit_delivered_total[5m]) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: 'Pages are not reaching {{ $labels.receiver }}'}

  - name: corrobit-node
    rules:
      - alert: CorrobitNodeCutOff
        expr: corrobit_node_link_up == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.instance }} reaches no coordinator, and is spooling'}
      - alert: CorrobitSourceDown
        expr: corrobit_node_source_up == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'A source of {{ $labels.instance }} is down, so bits are unknown'}
      - alert: CorrobitNodeDropping
        expr: >-
          increase(corrobit_node_source_lost_total[10m]) > 0
          or increase(corrobit_node_spool_dropped_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.instance }} has dropped input or changes'}
      - alert: CorrobitNodeReloadFailed
        expr: corrobit_node_reload_ok == 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'The file of {{ $labels.instance }} is not the one that runs'}
