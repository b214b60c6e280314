# Runs the suites of badday.yaml in four pods. `my-agent` is an image with badday, your agent and that file.
#
#   kubectl apply -f kubernetes.yaml
#   kubectl wait --for=condition=complete --timeout=2h job/badday-shards
#   kubectl patch job badday-gate -p '{"spec": {"suspend": false}}'
#   kubectl logs --follow job/badday-gate
#
# The job badday-gate succeeds if the gates are met. Give each run a folder of its own, by changing RUN in both jobs.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: badday-records
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: badday-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 3
  # Two pods must not write one shard at once.
  podReplacementPolicy: Failed
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: my-agent
          # The index counts from 0, and a shard from 1. With --resume, a new pod goes on where the last one ended.
          # A shard that has a summary has run to its end, whatever its trials' verdicts: those are for the gate.
          command:
            - sh
            - -c
            - |
              out="$RUN/shard-$JOB_COMPLETION_INDEX"
              badday run --shard "$(( JOB_COMPLETION_INDEX + 1 ))/4" --out "$out" --resume
              case $? in 0 | 1 | 3) test -f "$out/summary.md" ;; *) exit 1 ;; esac
          env:
            - name: RUN
              value: /records/1
            - name: OPENAI_API_KEY
              valueFrom:
                secretKeyRef: {name: model, key: api-key}
          volumeMounts:
            - {name: records, mountPath: /records}
      volumes:
        - name: records
          persistentVolumeClaim: {claimName: badday-records}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: badday-gate
spec:
  suspend: true
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: merge
          image: my-agent
          command: [sh, -c, 'badday merge "$RUN"/shard-* --out "$RUN/whole"']
          env:
            - name: RUN
              value: /records/1
          volumeMounts:
            - {name: records, mountPath: /records}
      volumes:
        - name: records
          persistentVolumeClaim: {claimName: badday-records}
