package mat

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"ersatz/builtins/formats/raw"
)

// MAT 7.3 is HDF5 after 512 bytes. This reads the part of HDF5 that MATLAB writes: the original superblock,
// object headers and B-trees, with 8-byte addresses.

const (
	hdfBase   = 512
	undefined = ^uint64(0) // as an address

	wordBytes    = 8  // of an address or a length; many fields are padded to a multiple of it
	maxTreeDepth = 32 // with two children to a node, enough for more nodes than fit in memory
)

// An hdf is a file being read. Its first error sticks, and reads then give zeros.
type hdf struct {
	file    io.ReaderAt
	size    int64
	err     error
	visited map[uint64]bool // the nodes of trees and headers, which a sound file has no circle of
	heaps   map[uint64]map[int]string
	raw.Budget
}

func (h *hdf) check(err error) {
	if h.err == nil {
		h.err = err
	}
}

func (h *hdf) failf(format string, args ...any) {
	h.check(fmt.Errorf(format, args...))
}

// A cursor takes fields from the front of some bytes.
type cursor struct {
	*hdf
	data []byte
}

func (h *hdf) at(address, n uint64) *cursor {
	c := &cursor{hdf: h}
	if room := uint64(max(0, h.size-hdfBase)); address > room || n > room-address {
		h.failf("%w: it refers to byte %d", raw.ErrShort, address+n)
	} else if h.err == nil {
		c.data = make([]byte, n)
		h.err = raw.ReadFull(io.NewSectionReader(h.file, hdfBase+int64(address), int64(n)), c.data)
	}
	return c
}

// enter reports whether to go on into a node.
func (h *hdf) enter(address uint64) bool {
	if h.visited[address] {
		h.failf("the file is damaged: it comes twice to byte %d", address)
	}
	h.visited[address] = true
	return h.err == nil
}

func (c *cursor) take(n int) *cursor {
	if n < 0 || n > len(c.data) {
		c.failf("the file is damaged: a field overruns its record")
		n = len(c.data)
	}
	part := &cursor{c.hdf, c.data[:n]}
	c.data = c.data[n:]
	return part
}

func (c *cursor) number(size int) uint64 {
	var word [8]byte
	copy(word[:], c.take(size).data)
	return binary.LittleEndian.Uint64(word[:])
}

func (c *cursor) int(size int) int { return int(min(c.number(size), 1<<62)) }

func (c *cursor) expect(signature string) {
	if string(c.take(len(signature)).data) != signature {
		c.failf("the file is damaged: %q is missing", signature)
	}
}

func (c *cursor) text() string {
	text, _, _ := bytes.Cut(c.data, []byte{0})
	return string(text)
}

// root returns the address of the root group.
func (h *hdf) root() uint64 {
	const (
		superblockBytes = 100 // in version 1, which is the longer
		bothWords       = wordBytes<<8 | wordBytes
	)
	super := h.at(0, superblockBytes)
	super.expect("\x89HDF\r\n\x1a\n")
	version := super.int(1)
	super.take(4)         // the versions of other structures
	sizes := super.int(2) // of addresses and of lengths
	if version > 1 || sizes != bothWords {
		h.failf("it uses a later form of HDF5 than MATLAB writes (superblock %d), which is not supported", version)
	}
	super.take(9 + 4*version) // the orders of B-trees, and flags
	super.take(4 * wordBytes) // the addresses of the base, the free space, the end and the driver's block
	super.take(wordBytes)     // where the root's name is
	return super.number(wordBytes)
}

// A link is a member of a group.
type link struct {
	name    string
	address uint64
}

// links lists the members of a group, given its symbol table message.
func (h *hdf) links(table *cursor) (links []link) {
	const heapHeaderBytes, nodeHeaderBytes, symbolBytes = 32, 8, 40
	tree := table.number(wordBytes)
	heap := h.at(table.number(wordBytes), heapHeaderBytes)
	heap.expect("HEAP")
	heap.take(4) // the version, and reserved bytes
	length := heap.number(wordBytes)
	heap.take(wordBytes) // the free list
	names := h.at(heap.number(wordBytes), length)
	h.check(h.Take(float64(length)))
	h.walk(tree, wordBytes, 0, func(_ *cursor, address uint64) {
		head := h.at(address, nodeHeaderBytes)
		head.expect("SNOD")
		head.take(2) // the version, and a reserved byte
		list := h.at(address+nodeHeaderBytes, symbolBytes*head.number(2))
		for len(list.data) > 0 && h.err == nil {
			symbol := list.take(symbolBytes)
			name := *names
			name.take(symbol.int(wordBytes))
			links = append(links, link{name.text(), symbol.number(wordBytes)})
		}
	})
	return links
}

// heapString returns a string of variable length: its length, and then where a global heap keeps it.
func (h *hdf) heapString(field *cursor) string {
	field.take(4)
	address := field.number(wordBytes)
	index := field.int(4)
	if h.heaps[address] == nil {
		h.heaps[address] = h.globalHeap(address)
	}
	return h.heaps[address][index]
}

// globalHeap returns the objects of a collection, by index.
func (h *hdf) globalHeap(address uint64) map[int]string {
	const headerBytes = 16 // of the collection, and of each object
	head := h.at(address, headerBytes)
	head.expect("GCOL")
	head.take(4) // the version, and reserved bytes
	list := h.at(address, head.number(wordBytes))
	h.check(h.Take(float64(len(list.data))))
	list.take(headerBytes)
	objects := map[int]string{}
	for len(list.data) >= headerBytes && h.err == nil {
		index := list.int(2)
		if index == 0 { // the free space, which comes last
			break
		}
		list.take(6) // the count of references, and reserved bytes
		length := list.int(wordBytes)
		objects[index] = string(list.take(length).data)
		list.take(min(len(list.data), raw.Padding(length, wordBytes)))
	}
	return objects
}

// walk visits the children of a B-tree's leaves, each with the key before it.
func (h *hdf) walk(address uint64, keyBytes, depth int, visit func(key *cursor, child uint64)) {
	if depth > maxTreeDepth {
		h.failf("the file is damaged: a tree is too deep")
	}
	if !h.enter(address) {
		return
	}
	const headerBytes = 24
	head := h.at(address, headerBytes)
	head.expect("TREE")
	head.take(1) // the kind of node
	level := head.int(1)
	count := head.number(2)
	list := h.at(address+headerBytes, count*uint64(keyBytes+wordBytes))
	for len(list.data) > 0 && h.err == nil {
		key := list.take(keyBytes)
		child := list.number(wordBytes)
		if level > 0 {
			h.walk(child, keyBytes, depth+1, visit)
		} else if h.enter(child) {
			visit(key, child)
		}
	}
}

// The kinds of message in an object's header.
const (
	dataspaceMessage    = 0x01
	datatypeMessage     = 0x03
	oldFillMessage      = 0x04
	fillMessage         = 0x05
	layoutMessage       = 0x08
	filtersMessage      = 0x0b
	attributeMessage    = 0x0c
	continuationMessage = 0x10
	symbolTableMessage  = 0x11
)

// An objectHeader is an object's messages, by kind.
type objectHeader map[int][]*cursor

// header returns an object's header, or nil if it is of the later form.
func (h *hdf) header(address uint64) objectHeader {
	const prefixBytes, messageHeaderBytes = 16, 8
	head := h.at(address, prefixBytes)
	found := objectHeader{}
	if bytes.HasPrefix(head.data, []byte("OHDR")) {
		return nil
	}
	version := head.int(1)
	if version != 1 {
		h.failf("the file is damaged: no object starts at byte %d", address)
	}
	head.take(7) // a reserved byte, and the counts of messages and of references
	type extent struct{ address, bytes uint64 }
	first := extent{address + prefixBytes, head.number(4)}
	for blocks := []extent{first}; len(blocks) > 0 && h.enter(blocks[0].address); blocks = blocks[1:] {
		block := h.at(blocks[0].address, blocks[0].bytes)
		for len(block.data) >= messageHeaderBytes && h.err == nil {
			kind := block.int(2)
			length := block.int(2)
			block.take(4) // flags, and reserved bytes
			message := block.take(length)
			if kind == continuationMessage {
				blocks = append(blocks, extent{message.number(wordBytes), message.number(wordBytes)})
			} else {
				found[kind] = append(found[kind], message)
			}
		}
	}
	return found
}
