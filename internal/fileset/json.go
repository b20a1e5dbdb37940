package fileset

import "encoding/json"

// MarshalJSON writes the content as it would a slice of bytes.
func (c Content) MarshalJSON() ([]byte, error) { return json.Marshal(c.Bytes()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (c *Content) UnmarshalJSON(data []byte) error {
	var content []byte
	err := json.Unmarshal(data, &content)
	*c = Bytes(content)
	return err
}
