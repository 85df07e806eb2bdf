package xlsx

import (
	"math"
	"slices"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// A calendar tells which numbers are dates or times of day, and spells them.
type calendar struct {
	isDate   []bool // by a cell's style
	from1904 bool
}

func newCalendar(outline *excelize.File) calendar {
	var c calendar
	if properties := outline.WorkBook.WorkbookPr; properties != nil {
		c.from1904 = properties.Date1904
	}
	styles := outline.Styles
	if styles == nil || styles.CellXfs == nil {
		return c
	}
	own := map[int]bool{}
	if styles.NumFmts != nil {
		for _, format := range styles.NumFmts.NumFmt {
			own[format.NumFmtID] = isDateFormat(format.FormatCode)
		}
	}
	c.isDate = make([]bool, len(styles.CellXfs.Xf))
	for i, style := range styles.CellXfs.Xf {
		if style.NumFmtID != nil {
			isDate, isOwn := own[*style.NumFmtID]
			c.isDate[i] = isDate || !isOwn && isBuiltInDate(*style.NumFmtID)
		}
	}
	return c
}

// isBuiltInDate goes by ECMA-376, part 1, 18.8.30. Those from 27 to 36 and from 50 on are East Asian.
func isBuiltInDate(id int) bool {
	return 14 <= id && id <= 22 || 27 <= id && id <= 36 || id == 45 || id == 47 || 50 <= id && id <= 58
}

// isDateFormat reports whether a format shows a date or a time of day. One such as [h]:mm shows an amount of time.
func isDateFormat(code string) bool {
	const longest = 255 // that Excel allows
	if len([]rune(code)) > longest {
		return false
	}
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	has := func(kind string) bool {
		return slices.ContainsFunc(sections[0].Items, func(t nfp.Token) bool { return t.TType == kind })
	}
	return len(sections) > 0 && has(nfp.TokenTypeDateTimes) && !has(nfp.TokenTypeElapsedDateTimes) &&
		!has(nfp.TokenTypeHashPlaceHolder) && sections[0].Items[0].TType != nfp.TokenTypeZeroPlaceHolder
}

func (c calendar) showsDate(style int) bool { return style < len(c.isDate) && c.isDate[style] }

// spell returns a count of days as in ISO 8601, to the millisecond, or false if it is no date.
func (c calendar) spell(days float64) (string, bool) {
	const (
		lastDay     = 2958465 // 9999-12-31
		falseLeap   = 60      // the calendar of 1900 has a 29 February, which that year had not
		perDay      = 24 * 60 * 60 * 1000
		timeOfDay   = "15:04:05.999"
		dateAndTime = time.DateOnly + " " + timeOfDay
	)
	if !(days >= 0 && days <= lastDay) {
		return "", false
	}
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if c.from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if days < falseLeap {
		epoch = epoch.AddDate(0, 0, 1)
	}
	milliseconds := int64(math.Round(days * perDay))
	moment := time.UnixMilli(epoch.UnixMilli() + milliseconds).UTC()
	switch {
	case days < 1:
		return moment.Format(timeOfDay), true
	case milliseconds%perDay == 0:
		return moment.Format(time.DateOnly), true
	}
	return moment.Format(dateAndTime), true
}
