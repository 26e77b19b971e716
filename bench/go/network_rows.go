//go:build network

// Built with -tags network, the program has these workloads in place of the yardstick's.
package main

import (
	"io"
	"net"
)

func init() {
	workloads = append(workloads[:0], []workload{
		{"bulk", 40_000, perOp(bulk)},
		{"churn", 10_000, perOp(churn)},
		{"udp", 100_000, perOp(udp)},
		{"echo-one", 50_000, perOp(echoOne)},
	}...)
}

func must[T any](value T, err error) T {
	if err != nil {
		fail(err)
	}
	return value
}

func serve(handle func(net.Conn)) net.Listener {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go handle(conn)
		}
	}()
	return listener
}

func roundTrips(network string, server net.Addr, count int) (bytes int64) {
	conn := must(net.Dial(network, server.String()))
	defer conn.Close()
	message := make([]byte, 64)
	for range count {
		must(conn.Write(message))
		bytes += int64(must(io.ReadFull(conn, message)))
	}
	return
}

// bulk counts 64 KiB blocks sent one way over one connection.
func bulk(n int) (int, int64) {
	listener := serve(func(conn net.Conn) {
		defer conn.Close()
		block := make([]byte, 64<<10)
		for range n {
			must(conn.Write(block))
		}
	})
	defer listener.Close()
	conn := must(net.Dial("tcp", listener.Addr().String()))
	defer conn.Close()
	block := make([]byte, 64<<10)
	for bytes := int64(0); ; {
		got, err := conn.Read(block)
		if err != nil {
			return n, bytes
		}
		bytes += int64(got)
	}
}

// churn counts connections that make one round trip each, ten at a time.
func churn(n int) (int, int64) {
	const clients = 10
	listener := serve(echoBack)
	defer listener.Close()
	return n, inParallel(clients, func(int) (bytes int64) {
		for range n / clients {
			bytes += roundTrips("tcp", listener.Addr(), 1)
		}
		return
	})
}

// udp counts 64-byte round trips between 20 clients and one server socket.
func udp(n int) (int, int64) {
	const clients = 20
	server := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	defer server.Close()
	go func() {
		buffer := make([]byte, 1024)
		for {
			got, sender, err := server.ReadFromUDPAddrPort(buffer)
			if err != nil {
				return
			}
			if _, err := server.WriteToUDPAddrPort(buffer[:got], sender); err != nil {
				return
			}
		}
	}()
	return n, inParallel(clients, func(int) int64 {
		return roundTrips("udp", server.LocalAddr(), n/clients)
	})
}

// echoOne counts 64-byte round trips over one connection, so that each waits for the last.
func echoOne(n int) (int, int64) {
	listener := serve(echoBack)
	defer listener.Close()
	return n, roundTrips("tcp", listener.Addr(), n)
}
