# Joins the results of shards.yaml, and makes any trials that the suite's test
# still needs. This Job completes only if the gate passes.
apiVersion: batch/v1
kind: Job
metadata:
  name: evalgate-merge
spec:
  backoffLimit: 3
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      - action: FailJob # evalgate's own answers would be the same again
        onExitCodes: {operator: In, values: [1, 2, 3, 4, 5]}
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
        - name: merge
          image: localhost/your-suite:latest # the same as in shards.yaml
          workingDir: /suite
          command:
            - sh
            - -c
            - >-
              exec evalgate merge /results/shard-*.json --finish --jobs "$JOBS"
              --output json=/results/report.json --output html=/results/report.html
          env:
            - {name: JOBS, value: "4"}
          envFrom:
            - secretRef: {name: evalgate, optional: true} # the variables in the candidate's env
          resources:
            requests: {cpu: "1", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /suite/.evalgate, subPath: journal-merge}
            - {name: state, mountPath: /results, subPath: results}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: evalgate}
