changes: [{
	files: ["agent/flaky.sh"]
	reason: "Answer alike every time"
	fixes: ["rows/mixed"]
	at_risk: ["legacy"]
}]
