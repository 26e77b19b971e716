//go:build wide

// Built with -tags wide, the program has these variations in place of the yardstick's workloads.
package main

import (
	"context"
	"reflect"
	"runtime"
	"strconv"
	"sync"
	"time"
)

type block [32]int64

type record struct {
	name   string
	number int64
}

func init() {
	word := func(i int64) int64 { return i }
	text := func(i int64) string { return strconv.FormatInt(i, 10) }
	length := func(s string) int64 { return int64(len(s)) }
	workloads = append(workloads[:0], []workload{
		{"strings", 2_000_000, perOp(carry(1, 128, text, length))},
				{"records", 2_000_000, perOp(carry(1, 128, func(i int64) record { return record{text(i), i} },
			func(r record) int64 { return length(r.name) + r.number }))},
		{"blocks", 2_000_000, perOp(carry(1, 128, func(i int64) block { return block{31: i} },
			func(b block) int64 { return b[31] }))},
		{"pointers", 2_000_000, perOp(carry(1, 128, func(i int64) *int64 { return &i },
			func(p *int64) int64 { return *p }))},
		{"capacity-1", 2_000_000, perOp(carry(1, 1, word, word))},
		{"capacity-100000", 4_000_000, perOp(carry(1, 100_000, word, word))},
		{"crowd-10000", 2_000_000, perOp(carry(10_000, 16, word, word))},
		{"capture-1000", 500_000, perOp(largeCapture)},
		{"stack-32k", 50_000, perOp(deepStack)},
		{"select-2", 1_000_000, perOp(selectSends(2))},
		{"select-16", 200_000, perOp(selectSends(16))},
		{"select-1000", 4_000, perOp(selectSends(1000))},
		{"pingpong-context", 500_000, perOp(pingPongContext)},
		{"pingpong-thread", 20_000, perOp(pingPongThread)},
		{"timers-pending", 1_000_000, perOp(pendingTimers)},
		{"semaphore", 4_000_000, perOp(semaphore)},
		{"condition", 1_000_000, perOp(condition)},
		{"task-group", 500_000, perOp(taskGroup)},
				{"singleflight", 1_000_000, perOp(singleFlight)},
		{"rwmutex-writes", 4_000_000, perOp(rwMutexWrites)},
	}...)
}

// carry passes values through one channel, from so many senders to as many receivers.
func carry[T any](pairs, capacity int, wrap func(int64) T, unwrap func(T) int64) func(int) (int, int64) {
	return func(n int) (int, int64) {
		values := make(chan T, capacity)
		return n, inParallel(2*pairs, func(id int) (sum int64) {
			for i := range int64(n / pairs) {
				if id%2 == 0 {
					values <- wrap(i)
				} else {
					sum += unwrap(<-values)
				}
			}
			return
		})
	}
}

// inBatches calls start for each of n goroutines, and waits after each thousand.
func inBatches(n int, start func(group *sync.WaitGroup, slot *int64)) (int, int64) {
	slots := make([]int64, 1000)
	for range n / len(slots) {
		var group sync.WaitGroup
		for i := range slots {
			start(&group, &slots[i])
		}
		group.Wait()
	}
	var sum int64
	for _, slot := range slots {
		sum += slot
	}
	return n, sum
}

func largeCapture(n int) (int, int64) {
	return inBatches(n, func(group *sync.WaitGroup, slot *int64) {
		load := [125]int64{124: 1}
		group.Go(func() { *slot += load[124-*slot%2] + 1 })
	})
}

//go:noinline
func descend(depth int) int64 {
	var frame [128]int64
	frame[depth] = 1
	if depth == 0 {
		runtime.Gosched()
		return 0
	}
	return descend(depth-1) + frame[depth]
}

func deepStack(n int) (int, int64) {
	return inBatches(n, func(group *sync.WaitGroup, slot *int64) {
		group.Go(func() { *slot += descend(32) })
	})
}

// selectSends offers each value to the first free one of so many receivers.
func selectSends(width int) func(int) (int, int64) {
	return func(n int) (int, int64) {
		ways := make([]chan int64, width)
		cases := make([]reflect.SelectCase, width)
		for i := range ways {
			ways[i] = make(chan int64)
			cases[i] = reflect.SelectCase{Dir: reflect.SelectSend, Chan: reflect.ValueOf(ways[i]),
				Send: reflect.ValueOf(int64(1))}
		}
		return n, inParallel(width+1, func(id int) (sum int64) {
			if id < width {
				for value := range ways[id] {
					sum += value
				}
				return
			}
			for range n {
				if width > 2 {
					reflect.Select(cases)
					continue
				}
				select {
				case ways[0] <- 1:
				case ways[1] <- 1:
				}
			}
			for _, way := range ways {
				close(way)
			}
			return
		})
	}
}

func pingPongContext(n int) (int, int64) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	ways := [2]chan int64{make(chan int64), make(chan int64)}
	return n, inParallel(2, func(id int) (sum int64) {
		for i := range 2 * n {
			if i%2 == id {
				select {
				case ways[id] <- 1:
				case <-ctx.Done():
				}
				continue
			}
			select {
			case value := <-ways[1-id]:
				sum += value
			case <-ctx.Done():
			}
		}
		return
	})
}

// A locked goroutine is the nearest that Go has to a plain thread.
func pingPongThread(n int) (int, int64) {
	there, back := make(chan int64), make(chan int64)
	go func() {
		for value := range there {
			back <- value + 1
		}
	}()
	runtime.LockOSThread()
	var token int64
	for range n {
		there <- token
		token = <-back
	}
	return n, token
}

func pendingTimers(n int) (int, int64) {
	pending := make([]*time.Timer, n)
	for i := range pending {
		pending[i] = time.AfterFunc(time.Hour+time.Duration(i*7919%n)*time.Microsecond, func() {})
	}
	var stopped int64
	for _, one := range pending {
		if one.Stop() {
			stopped++
		}
	}
	return n, stopped
}

func semaphore(n int) (int, int64) {
	seats := make(chan struct{}, 4)
	return n, inParallel(8, func(int) (turns int64) {
		for range n / 8 {
			seats <- struct{}{}
			turns++
			<-seats
		}
		return
	})
}

func condition(n int) (int, int64) {
	var lock sync.Mutex
	changed := sync.NewCond(&lock)
	turn := 0
	return n, inParallel(2, func(id int) (turns int64) {
		lock.Lock()
		defer lock.Unlock()
		for range n / 2 {
			for turn != id {
				changed.Wait()
			}
			turn = 1 - id
			turns++
			changed.Signal()
		}
		return
	})
}

// What errgroup.WithContext does when nothing fails.
func taskGroup(n int) (int, int64) {
	var slots [10]int64
	for range n / len(slots) {
		ctx, cancel := context.WithCancelCause(context.Background())
		var group sync.WaitGroup
		for i := range slots {
			group.Go(func() {
				if ctx.Err() == nil {
					slots[i]++
				}
			})
		}
		group.Wait()
		cancel(nil)
	}
	return n, slots[0]
}

// The standard library exports no singleflight. This is the least that merges calls.
func singleFlight(n int) (int, int64) {
	var lock sync.Mutex
	running := map[int64]func() int64{}
	share := func(key int64) int64 {
		lock.Lock()
		answer := running[key]
		if answer == nil {
			answer = sync.OnceValue(func() int64 {
				runtime.Gosched()
				lock.Lock()
				defer lock.Unlock()
				delete(running, key)
				return key
			})
			running[key] = answer
		}
		lock.Unlock()
		return answer()
	}
	return n, inParallel(100, func(int) (sum int64) {
		for i := range int64(n / 100) {
			sum += share(i % 10)
		}
		return
	})
}

func rwMutexWrites(n int) (int, int64) {
	var lock sync.RWMutex
	var writes int64
	reads := inParallel(8, func(int) (reads int64) {
		for i := range n / 8 {
			if i%20 == 0 {
				lock.Lock()
				writes++
				lock.Unlock()
				continue
			}
			lock.RLock()
			reads++
			lock.RUnlock()
		}
		return
	})
	return n, reads + writes
}
