package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"ersatz/builtins/num/limit"
)

const (
	// maxUnpacked limits the sheets and their text together. It is about 25 million numbers.
	maxUnpacked = 1 << 30
	// maxOutline limits the parts that are parsed whole, which takes many times their size.
	maxOutline = 32 << 20
	// expansion is the most memory that a sheet's cells take for each byte of it.
	expansion = 4
)

// A book is an open workbook.
type book struct {
	parts  map[string]*zip.File // by partKey
	sheets []sheetEntry
	// stringsPart holds the text that cells refer to by position. It is nil if there is none.
	stringsPart *zip.File
	strings     []string
	calendar    calendar
	isLiteral   map[int]bool // the styles of text that was typed behind an apostrophe
	// asksToCompute is set by programs that leave the formulas to whoever opens the workbook.
	asksToCompute bool
}

// A sheetEntry is a tab of a workbook.
type sheetEntry struct {
	name   string
	hidden bool
	part   *zip.File // nil unless the sheet has cells, as one with only a chart has not
}

// partKey returns the name of a part in one spelling: letter case does not count, and some zip tools write backslashes.
func partKey(name string) string {
	return strings.ToLower(path.Join("/", strings.ReplaceAll(name, `\`, "/")))
}

// compoundSignature starts the container in which Excel 97 kept workbooks, and later versions keep encrypted ones.
const compoundSignature = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

func open(file io.ReaderAt, size int64) (*book, error) {
	var start [len(compoundSignature)]byte
	_, _ = file.ReadAt(start[:], 0) // a shorter file is no archive either
	if string(start[:]) == compoundSignature {
		return nil, errors.New("it is protected by a password, or is in the old .xls format; " +
			"save it as .xlsx without a password")
	}
	archive, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no part becomes a file
		return nil, errors.New("it is cut short, or is not a workbook; if it is text, name it .csv")
	}
	b := &book{parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		b.parts[partKey(part.Name)] = part
	}
	if err := checkSize(archive.File); err != nil {
		return nil, err
	}
	if b.parts["/content.xml"] != nil {
		return nil, errors.New("it is an OpenDocument file; save it as .xlsx")
	}
	return b, b.readOutline()
}

// checkSize goes by the sizes that the archive states. Its reader fails as soon as a part gives more than that.
func checkSize(parts []*zip.File) error {
	var unpacked float64
	for _, part := range parts {
		unpacked += float64(part.UncompressedSize64)
	}
	if unpacked > maxUnpacked {
		return fmt.Errorf("it unpacks to %s, and the limit for a workbook is %s; save the table as CSV",
			limit.Size(unpacked), limit.Size(maxUnpacked))
	}
	return limit.Check(expansion*unpacked, "a workbook that unpacks to %s", limit.Size(unpacked))
}

// A link is a relationship of one part to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// links returns those of a part, with the keys of their targets and the last words of their types, and the part
// that lists them.
func (b *book) links(key string) ([]link, *zip.File, error) {
	folder, name := path.Split(key)
	part := b.parts[folder+"_rels/"+name+".rels"]
	if part == nil {
		return nil, nil, errors.New("it is a zip archive, but not an .xlsx workbook")
	}
	if err := checkOutline(part); err != nil {
		return nil, nil, err
	}
	r, err := part.Open()
	if err != nil {
		return nil, nil, damage(part, err)
	}
	defer r.Close()
	var list struct {
		Links []link `xml:"Relationship"`
	}
	if err := xml.NewDecoder(r).Decode(&list); err != nil {
		return nil, nil, damage(part, err)
	}
	for i, l := range list.Links {
		if !strings.HasPrefix(l.Target, "/") {
			l.Target = folder + l.Target
		}
		list.Links[i] = link{l.ID, path.Base(l.Type), partKey(l.Target)}
	}
	return list.Links, part, nil
}

func damage(part *zip.File, cause error) error {
	return fmt.Errorf("%w, in %s: %w", errDamaged, part.Name, cause)
}

func checkOutline(part *zip.File) error {
	if part.UncompressedSize64 > maxOutline {
		return fmt.Errorf("its part %s unpacks to %s, and the limit for that is %s",
			part.Name, limit.Size(float64(part.UncompressedSize64)), limit.Size(maxOutline))
	}
	return nil
}

// target returns the part of the first link of a type, or nil.
func (b *book) target(links []link, kind string) *zip.File {
	i := slices.IndexFunc(links, func(l link) bool { return l.Type == kind })
	if i < 0 {
		return nil
	}
	return b.parts[links[i].Target]
}

// readOutline finds the sheets and the calendar.
func (b *book) readOutline() error {
	rootLinks, rootList, err := b.links("/")
	if err != nil {
		return err
	}
	main := b.target(rootLinks, "officeDocument")
	if main == nil || path.Ext(partKey(main.Name)) != ".xml" {
		return errors.New("it is not an .xlsx workbook; save it as one")
	}
	links, list, err := b.links(partKey(main.Name))
	if err != nil {
		return err
	}
	outline, err := openOutline(rootList, main, list, b.target(links, "styles"))
	if err != nil {
		return err
	}
	defer func() { _ = outline.Close() }() // which has only been read
	worksheets := map[string]*zip.File{}
	for _, l := range links {
		if l.Type == "worksheet" {
			worksheets[l.ID] = b.parts[l.Target]
		}
	}
	taken := map[*zip.File]bool{} // or a small file could have one large sheet scanned without end
	for _, sheet := range outline.WorkBook.Sheets.Sheet {
		part, isWorksheet := worksheets[sheet.ID]
		if isWorksheet && (part == nil || taken[part]) {
			return fmt.Errorf("%w: the cells of the sheet %q are lacking", errDamaged, sheet.Name)
		}
		taken[part] = true
		hidden := sheet.State != "" && sheet.State != "visible"
		b.sheets = append(b.sheets, sheetEntry{sheet.Name, hidden, part})
	}
	b.stringsPart = b.target(links, "sharedStrings")
	b.calendar = newCalendar(outline)
	b.isLiteral = literalStyles(outline)
	if calculation := outline.WorkBook.CalcPr; calculation != nil && calculation.FullCalcOnLoad != nil {
		b.asksToCompute = *calculation.FullCalcOnLoad
	}
	return nil
}

func literalStyles(outline *excelize.File) map[int]bool {
	if outline.Styles == nil || outline.Styles.CellXfs == nil {
		return nil
	}
	styles := map[int]bool{}
	for i, style := range outline.Styles.CellXfs.Xf {
		if style.QuotePrefix != nil && *style.QuotePrefix {
			styles[i] = true
		}
	}
	return styles
}

// openOutline opens a workbook of some parts alone, as Excelize unpacks all that it is given. A part may be nil.
func openOutline(parts ...*zip.File) (*excelize.File, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, part := range parts {
		if part == nil {
			continue
		}
		if err := checkOutline(part); err != nil {
			return nil, err
		}
		if err := archive.Copy(part); err != nil {
			return nil, damage(part, err)
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	outline, err := excelize.OpenReader(&packed)
	if err == nil {
		_, err = outline.GetWorkbookProps() // which parses the list of sheets
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return outline, nil
}
