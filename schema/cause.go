package schema

// A Cause is why a verifier rejected an attempt, in a form for programs. Unlike
// the verifier's message, it holds nothing of the answer.
type Cause struct {
	Verifier string    `json:"verifier"` // its kind
	Code     CauseCode `json:"code"`
	Path     string    `json:"path,omitempty"`   // the file at fault, if there is one
	Raised   string    `json:"raised,omitempty"` // a stock exception that a command reported
}

// A CauseCode is a way to be rejected. A report may hold codes that are not listed here.
type CauseCode string

// The ways to be rejected.
const (
	CauseRejected       CauseCode = "rejected" // for no reason below
	CauseFileMissing    CauseCode = "file_missing"
	CauseFileUnreadable CauseCode = "file_unreadable"
	CauseFilePresent    CauseCode = "file_present"
	CauseFileChanged    CauseCode = "file_changed"
	CauseFileDiffers    CauseCode = "file_differs"
	CausePatternMissing CauseCode = "pattern_missing"
	CausePatternPresent CauseCode = "pattern_present"
	CauseDataInvalid    CauseCode = "data_invalid"
	CauseDataMismatch   CauseCode = "data_mismatch"
	CauseTimedOut       CauseCode = "timed_out"
	CauseExitStatus     CauseCode = "exit_status"
	CauseOutputDiffers  CauseCode = "output_differs"
	CauseOutputLacks    CauseCode = "output_lacks"
	CauseScoreLow       CauseCode = "score_low"
	CauseNoResults      CauseCode = "no_results"
	CauseNoTests        CauseCode = "no_tests"
	CauseTestsFailed    CauseCode = "tests_failed"
	CauseTestsSkipped   CauseCode = "tests_skipped"
	CauseTestsMissing   CauseCode = "tests_missing"

	CauseAnswerEmpty     CauseCode = "answer_empty"
	CauseAnswerDiffers   CauseCode = "answer_differs"
	CauseAnswerLacks     CauseCode = "answer_lacks"
	CauseAnswerForbidden CauseCode = "answer_forbidden"
	CauseAnswerNoNumber  CauseCode = "answer_no_number"
	CauseCallMissing     CauseCode = "call_missing"
	CauseCallArgs        CauseCode = "call_args"
	CauseCallOrder       CauseCode = "call_order"
	CauseCallForbidden   CauseCode = "call_forbidden"
	CauseCallsTooMany    CauseCode = "calls_too_many"
)
