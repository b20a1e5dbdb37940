package watchui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"evalgate/internal/watch"
)

// A model is the live screen: the watch's last state, and where the user is in it.
type model struct {
	commands      chan<- watch.Command
	color         bool
	width, height int

	event watch.Event // the last that had a state
	rows  []watch.Row // those that match the filter, worst first

	filter   string
	typing   bool   // keys go to the filter
	selected string // a task's id; "" follows the first failure
	top      int    // the first row shown
	zoomed   bool   // the details fill the screen
	scroll   int    // the first line of the details shown when zoomed
}

func newModel(commands chan<- watch.Command, color bool) *model {
	return &model{commands: commands, color: color, event: watch.Event{Kind: watch.Progress, State: &watch.State{}}}
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case watch.Event:
		m.event = msg
		m.narrow(m.filter)
	case tea.PasteMsg:
		if m.typing {
			m.narrow(m.filter + strings.TrimSpace(msg.Content))
		}
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	}
	m.keepInView()
	return m, cmd
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	switch name := key.String(); {
	case name == "ctrl+c", name == `ctrl+\`, name == "q" && !m.typing:
		return tea.Quit
	case name == "ctrl+z":
		return tea.Suspend
	case name == "ctrl+l":
		return tea.ClearScreen
	case m.typing:
		m.edit(key)
	default:
		m.obey(name)
	}
	return nil
}

func (m *model) obey(key string) {
	switch key {
	case "a":
		m.ask(watch.RerunAll)
	case "f":
		m.ask(watch.RerunFailures)
	case "p":
		m.ask(watch.TogglePause)
	case "/":
		m.typing, m.zoomed = true, false
	case "enter":
		m.zoomed, m.scroll = !m.zoomed, 0
	case "esc":
		if !m.zoomed {
			m.selected, m.top = "", 0
			m.narrow("")
		}
		m.zoomed = false
	default:
		m.move(key)
	}
}

// ask drops the command if the watch has a backlog of them, so that keys always answer.
func (m *model) ask(command watch.Command) {
	select {
	case m.commands <- command:
	default:
	}
}

func (m *model) edit(key tea.KeyPressMsg) {
	switch key.String() {
	case "enter":
		m.typing = false
	case "esc":
		m.typing = false
		m.narrow("")
	case "ctrl+u":
		m.narrow("")
	case "backspace", "ctrl+h":
		runes := []rune(m.filter)
		m.narrow(string(runes[:max(len(runes)-1, 0)]))
	default:
		m.narrow(m.filter + key.Text)
	}
}

// narrow keeps the rows whose id or status holds each word of the filter.
func (m *model) narrow(filter string) {
	if filter != m.filter {
		m.filter, m.top = filter, 0
	}
	words := strings.Fields(strings.ToLower(filter))
	m.rows = slices.DeleteFunc(worstFirst(m.event.Rows), func(r watch.Row) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			return !strings.Contains(strings.ToLower(r.TaskID)+" "+string(r.Status), word)
		})
	})
	if !slices.ContainsFunc(m.rows, func(r watch.Row) bool { return r.TaskID == m.selected }) {
		m.selected = ""
	}
}

func (m *model) move(key string) {
	const far = 1 << 30
	page := max(m.layout().rows, 1)
	if m.zoomed {
		page = max(m.layout().details, 1)
	}
	by := map[string]int{
		"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -page, "pgdown": page, "space": page,
		"home": -far, "g": -far, "end": far, "G": far,
	}[key]
	switch {
	case m.zoomed:
		m.scroll += by
	case by != 0 && len(m.rows) > 0:
		m.selected = m.rows[clamp(m.cursor()+by, len(m.rows)-1)].TaskID
	}
}

// cursor is the row whose details are shown: the user's choice, else the first failure, else the first.
func (m *model) cursor() int {
	return max(0, slices.IndexFunc(m.rows, func(r watch.Row) bool {
		return r.TaskID == m.selected || m.selected == "" && (r.Failure != nil || r.Status == watch.Unsound)
	}))
}

// keepInView scrolls to the user's row, and never past the end.
func (m *model) keepInView() {
	l := m.layout()
	if m.zoomed {
		m.scroll = clamp(m.scroll, len(l.lines)-l.details)
		return
	}
	if m.selected == "" {
		m.top = 0
	} else {
		m.top = min(max(m.top, m.cursor()-l.rows+1), m.cursor())
	}
	m.top = clamp(m.top, len(m.rows)-l.rows)
}

// clamp keeps n from 0 to most.
func clamp(n, most int) int { return max(min(n, most), 0) }
