# An Alertmanager configuration for Corrobit. Fill in the `pager` receiver, or merge the two routes
# and the inhibit rule into your own file.
route:
  receiver: pager
  routes:
    # The coordinator's heartbeat. It exists only to inhibit CorrobitDown.
    - matchers: ['alertname="CorrobitAlive"']
      receiver: nobody
    # One group for each incident, so that it stays one at the pager when it is corrected or its
    # severity rises. Corrobit has already waited for the evidence to settle.
    - matchers: ['alertname=~"Corrobit.+"']
      receiver: pager
      group_by: [federation, incident]
      group_wait: 1s
      group_interval: 10s
      repeat_interval: 4h

inhibit_rules:
  - source_matchers: ['alertname="CorrobitAlive"']
    target_matchers: ['alertname="CorrobitDown"']
    equal: [federation, run]

receivers:
  - name: nobody
  - name: pager
    webhook_configs:
      - url: http://127.0.0.1:5001/
