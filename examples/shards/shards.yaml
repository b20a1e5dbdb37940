# The shards of one gate, and the volume that holds their trials and results.
# When this Job has ended, merge.yaml gives the verdict. Delete both before the
# next gate: a volume that is kept is resumed from. Needs Kubernetes 1.31.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: evalgate
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 10Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: evalgate-shards
spec:
  completionMode: Indexed
  completions: &shards 4
  parallelism: *shards
  backoffLimitPerIndex: 3
  podReplacementPolicy: Failed # never two pods on one journal
  podFailurePolicy:
    rules:
      - action: Ignore # an eviction costs no retry
        onPodConditions: [{type: DisruptionTarget}]
      - action: FailJob # a bad suite stays bad
        onExitCodes: {operator: In, values: [2]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shard
          image: localhost/your-suite:latest # evalgate, the agent, and the suite in /suite
          workingDir: /suite
          command:
            - sh
            - -c
            - |
              shard=`expr "$INDEX" + 1`
              evalgate gate --shard "$shard/$SHARDS" --jobs "$JOBS" --resume --output "json=/results/shard-$shard.json" &
              # A pod that is told to stop must fail, or it would not be retried.
              trap 'kill $!; wait; exit 143' TERM
              wait $!
              code=$?
              # A shard never exits 0. The codes of a verdict are left to the merge.
              case $code in 1 | 3 | 4 | 5) exit 0 ;; *) exit $code ;; esac
          env:
            - {name: SHARDS, value: "4"} # the same as completions
            - {name: JOBS, value: "4"}
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          envFrom:
            - secretRef: {name: evalgate, optional: true} # the variables in the candidate's env
          resources:
            requests: {cpu: "1", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            # The journal outlives the pod, so a retry goes on from its trials.
            - {name: state, mountPath: /suite/.evalgate, subPathExpr: "journal-$(INDEX)"}
            - {name: state, mountPath: /results, subPath: results}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: evalgate}
