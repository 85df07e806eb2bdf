package mat

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"ersatz/builtins/formats/raw"
	"ersatz/builtins/num/array"
)

// In MAT 7.3 an attribute names each object's class. A struct is a group, and a cell array a dataset of references.
// A struct array is a group with a dataset of references for each field, which has no class.

// A mat73 reads MATLAB's values from an HDF5 file.
type mat73 struct {
	*hdf
	objects map[uint64]*matObject // by address, since many references may lead to one
}

// A matObject is an object that has been read, or is being read.
type matObject struct {
	done  bool
	bytes float64 // what each use of it costs in memory
	value any
	// Of a dataset of references that has no class:
	fieldValues []any
	fieldShape  []int
}

func readHDF5(file io.ReaderAt, size int64) (entries []raw.Named, err error) {
	h := &hdf{file: file, size: size, visited: map[uint64]bool{}, heaps: map[uint64]map[int]string{}}
	m := &mat73{h, map[uint64]*matObject{}}
	root := h.root()
	m.objects[root] = &matObject{}
	table := h.header(root)[symbolTableMessage]
	if table == nil {
		return nil, cmp.Or(h.err, errors.New("it has no list of variables in a form that is supported"))
	}
	for _, link := range h.links(table[0]) {
		if h.err != nil || strings.HasPrefix(link.name, "#") { // those hold the insides of cells and objects
			continue
		}
		entries = append(entries, raw.Named{Name: link.name, Value: m.object(link.address, 0).value})
		if h.err != nil {
			return nil, fmt.Errorf("in the variable %q: %w", link.name, h.err)
		}
	}
	return entries, h.err
}

// object reads the object at an address, once.
func (m *mat73) object(address uint64, depth int) *matObject {
	object := m.objects[address]
	switch {
	case m.err != nil:
		return &matObject{}
	case depth > maxNesting:
		m.check(errTooDeep)
		return &matObject{}
	case object != nil && !object.done:
		m.failf("%w: a cell or a struct contains itself", raw.ErrDamaged)
	case object != nil:
		m.check(m.Take(object.bytes))
	default:
		object = &matObject{}
		m.objects[address] = object
		before := m.Bytes
		m.check(m.Take(itemBytes))
		object.value = m.value(object, m.header(address), depth)
		object.done = true
		object.bytes = m.Bytes - before
	}
	return object
}

var matClasses = []string{
	"", "double", "single", "logical", "char", "cell", "struct", "canonical empty",
	"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
}

// value returns what an object holds, or an error that says why it is left out.
func (m *mat73) value(object *matObject, header objectHeader, depth int) any {
	about := attributes(header[attributeMessage])
	class := ""
	if about["MATLAB_class"] != nil {
		class = about["MATLAB_class"].text()
	}
	switch {
	case about["MATLAB_sparse"] != nil:
		return raw.Unsupported("a sparse matrix")
	case class == "function_handle":
		return raw.Unsupported("a function handle")
	case !slices.Contains(matClasses, class):
		return raw.Unsupported(fmt.Sprintf("an object of the class %.63s", class))
	case header[symbolTableMessage] != nil:
		return m.structs(m.fields(header, about["MATLAB_fields"]), depth)
	case !header.isDataset():
		return raw.Unsupported("in a later form of HDF5")
	}
	datatype, _ := header.datatype()
	if !slices.Contains([]int{integerClass, floatClass, referenceClass}, datatype) {
		return raw.Unsupported("complex, or made of other parts")
	}
	a, leftOut := m.array(header)
	if a == nil || m.err != nil {
		return leftOut
	}
	shape := raw.Reversed(a.Shape)
	var value any
	switch {
	case about["MATLAB_empty"] != nil:
		value = m.empty(a.Floats(), class)
	case datatype == referenceClass:
		items := m.follow(a.Floats(), depth)
		if class == "" {
			object.fieldValues = items
			object.fieldShape = shape
		}
		value = matList(items, shape)
	case class == "char":
		value, m.err = matText(&m.Budget, a.Floats(), shape, fromCodes)
	default:
		value, m.err = matArray(a, class)
	}
	return value
}

// empty returns an array without elements, whose dataset holds its sizes.
func (m *mat73) empty(sizes []float64, class string) any {
	var shape []int
	for _, n := range sizes {
		shape = append(shape, int(n))
	}
	m.check(array.CheckShape(array.Double, shape))
	hasElements := !slices.Contains(shape, 0)
	switch {
	case m.err != nil:
		return nil
	case class == "struct" && hasElements: // it has no fields
		count, err := countItems(&m.Budget, shape)
		m.check(err)
		if err != nil {
			return nil
		}
		return matStruct(slices.Repeat([]any{[]raw.Named{}}, count), shape)
	case hasElements:
		m.failf("%w: an empty array has elements", raw.ErrDamaged)
		return nil
	case class == "char":
		return ""
	case class == "cell" || class == "struct":
		return []any{}
	}
	a, err := matArray(array.Of(array.Double, nil, raw.Reversed(shape)...), class)
	m.check(err)
	return a
}

// follow returns the values that references lead to.
func (m *mat73) follow(addresses []float64, depth int) []any {
	_, err := countItems(&m.Budget, []int{len(addresses)})
	m.check(err)
	if m.err != nil {
		return nil
	}
	items := make([]any, len(addresses))
	for i, address := range addresses {
		if address == 0 {
			items[i] = raw.Unsupported("a reference to nothing")
		} else {
			items[i] = m.object(uint64(address), depth+1).value
		}
	}
	return items
}

// fields returns the members of a group, in the order of the names in the attribute, if there is one.
func (m *mat73) fields(header objectHeader, names *cursor) []link {
	const stringBytes = 16
	links := m.links(header[symbolTableMessage][0])
	places := map[string]int{}
	for names != nil && len(names.data) >= stringBytes && m.err == nil {
		name := m.heapString(names.take(stringBytes))
		places[name] = len(places)
	}
	slices.SortStableFunc(links, func(a, b link) int { return places[a.name] - places[b.name] })
	return links
}

// structs reads a group as a struct, or as a struct array if all its members are references without a class.
func (m *mat73) structs(links []link, depth int) any {
	fields := make([]raw.Named, len(links))
	members := make([]*matObject, len(links))
	isArray := len(links) > 0
	for i, link := range links {
		members[i] = m.object(link.address, depth+1)
		fields[i] = raw.Named{Name: link.name, Value: members[i].value}
		isArray = isArray && members[i].fieldValues != nil && slices.Equal(members[i].fieldShape, members[0].fieldShape)
	}
	if !isArray {
		return fields
	}
	elements := make([]any, len(members[0].fieldValues))
	for k := range elements {
		element := make([]raw.Named, len(links))
		for i, link := range links {
			element[i] = raw.Named{Name: link.name, Value: members[i].fieldValues[k]}
		}
		elements[k] = element
	}
	return matStruct(elements, members[0].fieldShape)
}
