package sandbox

import "time"

// A load is what a command's processes have had of the processors, and want of them now.
type load struct {
	cpu      time.Duration // of those that are alive, and of the children that they have reaped
	runnable int           // threads
}

// A clock times a command as an idle machine would: it leaves out the time in
// which the command wanted a processor and something else had it.
type clock struct {
	limit time.Duration
	cpus  int

	elapsed time.Duration
	busy    time.Duration // in which any thread was runnable
	wanted  time.Duration // of processor time, on an idle machine
	used    time.Duration
}

// advance takes in a look at the command, which stands for the time since the last one.
func (c *clock) advance(elapsed, used time.Duration, runnable int) {
	step := elapsed - c.elapsed
	c.elapsed = elapsed
	c.used = max(c.used, used)
	if runnable > 0 {
		c.busy += step
		c.wanted += step * time.Duration(min(runnable, c.cpus))
	}
}

// waited returns the time that is left out. A small share is the looks' own noise.
func (c *clock) waited() time.Duration {
	if c.wanted <= c.used {
		return 0
	}
	waited := time.Duration(float64(c.busy) * (1 - float64(c.used)/float64(c.wanted)))
	if waited < c.elapsed/10 {
		return 0
	}
	return waited
}

// left returns how much of the limit remains.
func (c *clock) left() time.Duration { return c.limit - c.elapsed + c.waited() }

// starved reports whether the command has been waited for long enough, though it has time left.
func (c *clock) starved() bool {
	return c.left() > 0 && c.elapsed-c.limit > max(3*c.limit, time.Minute)
}

// next returns the time until the next look, given what the last one took.
func (c *clock) next(cost time.Duration) time.Duration {
	const often, seldom = 50 * time.Millisecond, time.Second
	pause := max(c.elapsed/20, c.limit/100, often, 20*cost)
	return min(pause, seldom, max(c.left(), 10*time.Millisecond))
}
