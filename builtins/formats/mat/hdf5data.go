package mat

import (
	"bytes"
	"compress/zlib"
	"errors"
	"io"
	"math"
	"slices"

	"ersatz/builtins/formats/raw"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/limit"
)

// attributes returns the data of an object's attributes, by name.
func attributes(messages []*cursor) map[string]*cursor {
	found := map[string]*cursor{}
	for _, m := range messages {
		version := m.int(1)
		m.take(1)                                    // flags
		sizes := []int{m.int(2), m.int(2), m.int(2)} // of the name, the type and the shape
		for i := 0; version == 1 && i < len(sizes); i++ {
			sizes[i] += raw.Padding(sizes[i], wordBytes)
		}
		m.take(version / 3) // from version 3, the encoding of the name
		name := m.take(sizes[0]).text()
		m.take(sizes[1] + sizes[2])
		found[name] = m
	}
	return found
}

// The classes of datatype.
const (
	integerClass   = 0
	floatClass     = 1
	referenceClass = 7
)

// The classes of layout.
const (
	compactLayout = iota
	contiguousLayout
	chunkedLayout
)

func (header objectHeader) isDataset() bool {
	return header[dataspaceMessage] != nil && header[datatypeMessage] != nil && header[layoutMessage] != nil
}

// shape returns the sizes of a dataset's axes.
func (header objectHeader) shape() []int {
	space := *header[dataspaceMessage][0]
	version := space.int(1)
	shape := make([]int, space.int(1))
	space.take(2) // flags, and the kind of space
	if version == 1 {
		space.take(4) // reserved
	}
	for i := range shape {
		shape[i] = space.int(wordBytes)
	}
	return shape
}

// datatype returns the class of a dataset's elements and how they are stored. A reference is an address.
func (header objectHeader) datatype() (class int, e raw.Element) {
	const bigEndianBit, signedBit = 1 << 0, 1 << 3
	message := *header[datatypeMessage][0]
	class = message.int(1) & 0x0f // the upper half is the version
	bits := message.int(3)
	e = raw.Element{Kind: 'u', Size: message.int(4), BigEndian: bits&bigEndianBit != 0}
	switch {
	case class == floatClass:
		e.Kind = 'f'
	case class == integerClass && bits&signedBit != 0:
		e.Kind = 'i'
	}
	return class, e
}

// fillValue returns the element that stands wherever nothing was written, or nil for zero.
func (header objectHeader) fillValue() []byte {
	if header[fillMessage] == nil {
		if header[oldFillMessage] == nil {
			return nil
		}
		message := header[oldFillMessage][0]
		return message.take(message.int(4)).data
	}
	message := header[fillMessage][0]
	var defined bool
	version := message.int(1)
	if version < 3 {
		message.take(2) // when space is allocated, and when it is filled
		defined = message.int(1) != 0
	} else {
		const definedBit = 1 << 5
		defined = message.int(1)&definedBit != 0
	}
	if !defined {
		return nil
	}
	return message.take(message.int(4)).data
}

// unwritten returns the data of a dataset before anything is written to it.
func (h *hdf) unwritten(header objectHeader, e raw.Element, size int) []byte {
	fill := header.fillValue()
	if len(fill) == e.Size {
		return bytes.Repeat(fill, size/e.Size)
	}
	if len(fill) != 0 {
		h.failf("the file is damaged: the fill value does not suit the array")
	}
	return make([]byte, size)
}

// array reads a dataset that is compact, contiguous or chunked. An error that does not stick leaves it out.
func (h *hdf) array(header objectHeader) (*array.Array, error) {
	_, e := header.datatype()
	shape := header.shape()
	// What is unwritten takes no room in the file, so only memory bounds the size.
	size, err := e.CheckClaim(shape, math.MaxInt64/2)
	h.check(err)
	if h.err == nil {
		h.check(h.Take(8 * float64(size/e.Size)))
	}
	if h.err == nil {
		h.check(limit.Check(h.Bytes+float64(size), "an array of shape %s", array.ShapeString(raw.Reversed(shape))))
	}
	if h.err != nil {
		return nil, h.err
	}
	var data []byte
	layout := header[layoutMessage][0]
	version := layout.int(1)
	class := layout.int(1)
	switch {
	case version != 3 || class > chunkedLayout:
		h.failf("it uses a layout of HDF5 data (version %d, class %d) that is not supported", version, class)
	case size == 0:
	case class == compactLayout:
		data = layout.take(layout.int(2)).data
	case class == contiguousLayout:
		address := layout.number(wordBytes)
		if address == undefined {
			data = h.unwritten(header, e, size)
		} else {
			data = h.at(address, uint64(size)).data
		}
	default:
		data = h.unwritten(header, e, size)
		h.chunks(data, layout, filterList(header[filtersMessage]), e, shape)
	}
	if h.err != nil {
		return nil, h.err
	}
	a, err := raw.ReadArray(bytes.NewReader(data), e, shape, float64(len(data)))
	if errors.Is(err, raw.ErrInexact) {
		return nil, err
	}
	h.check(err)
	return a, nil
}

// The filters that a chunk may have gone through.
const (
	deflateFilter = 1 + iota
	shuffleFilter
	checksumFilter
)

func filterList(messages []*cursor) (filters []int) {
	for _, m := range messages {
		version := m.int(1)
		if version != 1 {
			m.failf("it uses a later form of HDF5 filter than MATLAB writes, which is not supported")
		}
		count := m.int(1)
		m.take(6) // reserved
		for range count {
			id := m.int(2)
			nameBytes := m.int(2)
			m.take(2) // flags
			values := m.int(2)
			name := m.take(nameBytes).text()
			if id < deflateFilter || id > checksumFilter {
				m.failf("the HDF5 filter %q (number %d) is not supported", name, id)
			}
			m.take(4 * (values + values%2)) // the filter's parameters, padded to an even number
			filters = append(filters, id)
		}
	}
	return filters
}

// chunks copies every chunk to its place in data.
func (h *hdf) chunks(data []byte, layout *cursor, filters []int, e raw.Element, shape []int) {
	axes := layout.int(1) - 1
	tree := layout.number(wordBytes)
	extent := make([]int, len(shape))
	if tree == undefined { // no chunk was written
		return
	}
	for i := range extent {
		extent[i] = layout.int(4)
	}
	size, err := e.CheckClaim(extent, raw.MaxDeflation*float64(h.size))
	h.check(err)
	if axes != len(shape) || axes == 0 || size == 0 {
		h.failf("the file is damaged: the chunks do not suit the array")
	}
	keyBytes := 4 + 4 + wordBytes*(axes+1) // the chunk's size, the filters that it skipped, and its corner
	h.walk(tree, keyBytes, 0, func(key *cursor, address uint64) {
		chunk := h.at(address, key.number(4)).data
		skipped := key.int(4)
		corner := make([]int, axes)
		for i := range corner {
			corner[i] = key.int(wordBytes)
		}
		for i, filter := range slices.Backward(filters) {
			if skipped>>i&1 == 0 && h.err == nil {
				chunk, h.err = unfilter(chunk, filter, size, e.Size)
			}
		}
		if len(chunk) < size {
			h.failf("the file is damaged: a chunk is too short")
		}
		if h.err == nil {
			place(data, chunk[:size], shape, extent, corner)
		}
	})
}

func unfilter(chunk []byte, filter, size, elementSize int) ([]byte, error) {
	switch filter {
	case checksumFilter:
		const checksumBytes = 4
		return chunk[:max(0, len(chunk)-checksumBytes)], nil
	case shuffleFilter:
		out := slices.Clone(chunk)
		n := len(chunk) / elementSize
		for i, b := range chunk[:n*elementSize] {
			out[i%n*elementSize+i/n] = b
		}
		return out, nil
	}
	z, err := zlib.NewReader(bytes.NewReader(chunk))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	_, err = out.ReadFrom(io.LimitReader(z, int64(size)+8))
	return out.Bytes(), err
}

// place copies the part of a chunk that lies inside an array.
func place(data, chunk []byte, shape, extent, corner []int) {
	if corner[0] >= shape[0] {
		return
	}
	to, from := len(data)/shape[0], len(chunk)/extent[0]
	if len(shape) == 1 {
		copy(data[corner[0]*to:], chunk)
		return
	}
	for i := range min(extent[0], shape[0]-corner[0]) {
		place(data[(corner[0]+i)*to:][:to], chunk[i*from:][:from], shape[1:], extent[1:], corner[1:])
	}
}
