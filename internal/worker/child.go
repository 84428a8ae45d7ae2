package worker

import (
	"bufio"
	"os"
	"runtime"
	"sync/atomic"
	"time"
	_ "time/tzdata" // a sandboxed worker cannot read the system's time zone database

	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/codemode/codemode/internal/ipc"
	"github.com/codemode/codemode/internal/timeline"
	"github.com/codemode/codemode/internal/worker/sandbox"
	"github.com/codemode/codemode/interp"
	"github.com/codemode/codemode/limits"
	"github.com/codemode/codemode/replay"
	"github.com/codemode/codemode/run"
)

// workerArgument is the only command-line argument of a worker process.
const workerArgument = "__codemode_worker"

// Exit statuses of a worker that exceeded limits.cpu or limits.memory.
const (
	exitCPU    = 71
	exitMemory = 72
)

var initialized atomic.Bool

// Init never returns in a worker process. In any other process it enables NewPool.
func Init() {
	if len(os.Args) != 2 || os.Args[1] != workerArgument {
		initialized.Store(true)
		return
	}
	// During package initialization this goroutine is locked to its thread, which slows every goroutine switch.
	go serveJobs()
	select {}
}

// A child is the state of a worker process, which outlives a run. No script can reach it.
type child struct {
	limits    limits.Limits
	in        *bufio.Reader
	out       []byte
	watchdog  *watchdog
	heap      *heapManager
	localZone *time.Location

	catalog    uint64          // ID of the catalog that knownPaths belongs to
	knownPaths map[string]bool // cache of the run.OpHas inputs for which the host returned true
}

func serveJobs() {
	runtime.GOMAXPROCS(1) // one script runs at a time; more threads would only spin in the garbage collector
	c := &child{in: bufio.NewReaderSize(ipc.Stdio{}, 64<<10), localZone: time.Local, knownPaths: map[string]bool{}}
	if jsonv1.Unmarshal(c.receiveFrame().data, &c.limits) != nil {
		os.Exit(2)
	}
	_ = time.Local.String() // load the local zone before the sandbox denies file access
	c.heap = newHeapManager(c.limits.Memory)
	c.watchdog = newWatchdog(&c.limits)
	var sandboxErr []byte
	if err := sandbox.Apply(c.limits.Memory); err != nil {
		sandboxErr = []byte(err.Error())
	}
	c.sendFrame(kindReady, 0, sandboxErr)
	for {
		runner := interp.New() // created before the job arrives, while the worker is idle
		job := c.receiveFrame()
		for job.kind != kindJob { // discard late frames of the previous run
			job = c.receiveFrame()
		}
		c.runJob(runner, job)
		c.heap.collectIfNeeded()
	}
}

func (c *child) runJob(runner *interp.Runner, f frame) {
	numbers := frame{data: f.readPart()}
	job := interp.Job{Seed: run.Seed(f.readPart()), Zone: string(f.readPart()), Limits: &c.limits}
	if catalog := numbers.readUint64(); catalog != c.catalog {
		c.catalog = catalog
		clear(c.knownPaths)
	}
	if input := f.readPart(); len(input) > 0 {
		job.Input = input
	}
	recording := f.readPart()
	earlierTimeline := f.readPart()
	job.Code = string(f.data)
	runner.OnLog = func(line string) { c.sendFrame(kindLog, 0, []byte(line)) }

	var outcome run.Outcome
	var report, timelineEnd []byte
	c.watchdog.setRunner(runner)
	if err := c.setZone(job.Zone); err != nil {
		outcome.Failure = run.NewFailure(err)
	} else if len(recording) > 0 {
		outcome, report = replay.Play(runner, job, recording)
	} else {
		outcome, timelineEnd = c.runLive(runner, job, earlierTimeline)
	}
	condition := c.heap.measureCondition()
	stopped := c.watchdog.setRunner(nil)
	if stopped {
		condition = mustReplace
	}
	value := outcome.Value
	outcome.Value = nil
	metadata, _ := jsonv1.Marshal(&outcome) // encoding an Outcome cannot fail
	c.sendFrame(kindOutcome, condition, value, metadata, report, timelineEnd)
}

// runLive returns the outcome of job, and the part of its timeline after its last call.
func (c *child) runLive(runner *interp.Runner, job interp.Job, earlierTimeline []byte) (outcome run.Outcome, timelineEnd []byte) {
	world := &liveWorld{child: c, started: time.Now()}
	recorder, err := timeline.NewRecorder(world, earlierTimeline)
	if err != nil {
		return run.Outcome{Failure: run.NewFailure(err)}, nil
	}
	world.recorder = recorder
	runner.OnTailLog = world.queueTailLog
	outcome = runner.Run(job, recorder)
	return outcome, recorder.TakeStream()
}

func (c *child) setZone(name string) (err error) {
	zone := c.localZone
	if name == time.Local.String() {
		return nil
	} else if name != "Local" {
		zone, err = time.LoadLocation(name)
		if err != nil {
			return err
		}
	}
	time.Local = zone
	return nil
}

// receiveFrame returns the next frame from the host. It exits the process if standard input is closed.
func (c *child) receiveFrame() frame {
	f, err := readFrame(c.in, 1<<32)
	if err != nil {
		os.Exit(0)
	}
	return f
}

func (c *child) sendFrame(k kind, id int, last []byte, parts ...[]byte) {
	c.out = appendFrame(c.out[:0], k, id, len(last), parts...)
	if len(last) <= ipc.MaxCopySize {
		c.out = append(c.out, last...)
		last = nil
	}
	for _, data := range [][]byte{c.out, last} {
		if len(data) > 0 {
			if _, err := (ipc.Stdio{}).Write(data); err != nil {
				os.Exit(0)
			}
		}
	}
}
