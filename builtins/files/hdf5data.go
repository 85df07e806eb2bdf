package files

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"io"
	"slices"
	"strings"

	"ersatz/builtins/num/array"
)

// attributes returns the data of an object's attributes, by name.
func attributes(messages []*cursor) map[string]*cursor {
	found := map[string]*cursor{}
	for _, m := range messages {
		version := m.int(2) & 0xff
		sizes := []int{m.int(2), m.int(2), m.int(2)} // of the name, the type and the shape
		for i := 0; version == 1 && i < len(sizes); i++ {
			sizes[i] = (sizes[i] + 7) &^ 7
		}
		m.take(version / 3)
		name := m.take(sizes[0]).text()
		m.take(sizes[1] + sizes[2])
		found[name] = m
	}
	return found
}

// variable returns the value of the object at an address, or an error that says what it is instead.
func (h *hdf) variable(address uint64) any {
	messages := h.messages(address)
	about, class := attributes(messages[attributeMessage]), ""
	if about["MATLAB_class"] != nil {
		class = about["MATLAB_class"].text()
	}
	if about["MATLAB_sparse"] != nil {
		return unsupported("a sparse matrix")
	}
	plain := slices.Contains([]string{"", "double", "single", "logical", "char"}, class) || strings.HasPrefix(strings.TrimPrefix(class, "u"), "int")
	if !plain || messages[dataspaceMessage] == nil || messages[datatypeMessage] == nil || messages[layoutMessage] == nil {
		return unsupported("a " + cmp.Or(class, "group"))
	}
	space, datatype := messages[dataspaceMessage][0], messages[datatypeMessage][0]
	version, shape := space.int(1), make([]int, space.int(1))
	space.take(map[bool]int{true: 6, false: 2}[version == 1])
	for i := range shape {
		shape[i] = space.int(8)
	}
	kind, bits := datatype.int(1)&15, datatype.int(3)
	if kind > 1 {
		return unsupported("complex, or made of other parts")
	}
	e := element{kind: "uiff"[2*kind+bits>>3&1], size: datatype.int(4), bigEndian: bits&1 != 0}
	a := h.array(messages[layoutMessage][0], messages[filtersMessage], e, shape)
	if about["MATLAB_empty"] != nil && h.err == nil { // the data are its sizes
		shape = nil
		for _, n := range a.Floats() {
			shape = append(shape, int(n))
		}
		if h.err = array.CheckShape(array.Double, shape); h.err == nil && !slices.Contains(shape, 0) {
			h.failf("the file is damaged: an empty array has elements")
		}
		a = array.Of(array.Double, nil, reversed(shape)...)
	}
	if h.err != nil {
		return nil
	}
	var value any
	value, h.err = matValue(a, class)
	return value
}

// array reads a dataset that is compact, contiguous or chunked.
func (h *hdf) array(layout *cursor, filters []*cursor, e element, shape []int) (a *array.Array) {
	size, err := e.checkClaim(shape, deflation*float64(h.size))
	if h.err = cmp.Or(h.err, err, h.take(8*float64(size)/float64(max(e.size, 1)))); h.err != nil {
		return nil
	}
	var data []byte
	switch version, class := layout.int(1), layout.int(1); {
	case version != 3 || class > 2:
		h.failf("it uses a layout of HDF5 data (version %d, class %d) that is not supported", version, class)
	case size == 0:
	case class == 0:
		data = layout.take(layout.int(2)).data
	case class == 1:
		data = h.at(layout.number(8), uint64(size)).data
	default:
		data = make([]byte, size)
		h.chunks(data, layout, filterList(filters), e, shape)
	}
	if h.err == nil {
		a, h.err = readArray(bytes.NewReader(data), e, shape, float64(len(data)))
	}
	return a
}

// The filters that a chunk may have gone through.
const (
	deflateFilter = 1 + iota
	shuffleFilter
	checksumFilter
)

func filterList(messages []*cursor) (filters []int) {
	for _, m := range messages {
		if m.int(1) != 1 {
			m.failf("it uses a later form of HDF5 filter than MATLAB writes, which is not supported")
		}
		count, _ := m.int(1), m.take(6)
		for range count {
			id, nameBytes, _, values := m.int(2), m.int(2), m.int(2), m.int(2)
			if name := m.take(nameBytes).text(); id < deflateFilter || id > checksumFilter {
				m.failf("the HDF5 filter %q (number %d) is not supported", name, id)
			}
			m.take(4 * (values + values%2))
			filters = append(filters, id)
		}
	}
	return filters
}

// chunks copies every chunk to its place in data.
func (h *hdf) chunks(data []byte, layout *cursor, filters []int, e element, shape []int) {
	axes, tree, extent := layout.int(1)-1, layout.number(8), make([]int, len(shape))
	for i := range extent {
		extent[i] = layout.int(4)
	}
	size, err := e.checkClaim(extent, deflation*float64(h.size))
	if h.err = cmp.Or(h.err, err); axes != len(shape) || axes == 0 || size == 0 {
		h.failf("the file is damaged: the chunks do not suit the array")
	}
	if tree == undefined {
		return
	}
	h.walk(tree, 8+8*(axes+1), 0, func(key *cursor, address uint64) {
		chunk, skipped, corner := h.at(address, key.number(4)).data, key.int(4), make([]int, axes)
		for i := range corner {
			corner[i] = key.int(8)
		}
		for i, filter := range slices.Backward(filters) {
			if skipped>>i&1 == 0 && h.err == nil {
				chunk, h.err = unfilter(chunk, filter, size, e.size)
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
		return chunk[:max(0, len(chunk)-4)], nil
	case shuffleFilter:
		out, n := slices.Clone(chunk), len(chunk)/elementSize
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
