package gate_test

import (
	"evalgate/gate"
	"evalgate/internal/render/wording"
)

func init() {
	gate.Wording.Message = wording.Message
	gate.Wording.Noise = wording.Noise
	gate.Wording.Outlook = wording.Outlook
	gate.Wording.BaselineOutlook = wording.BaselineOutlook
}
