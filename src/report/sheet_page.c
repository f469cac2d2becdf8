// A sheet as one HTML page.
#include "report/sheet_page.h"

#include <stdlib.h>

#include "report/page.h"

enum {
    FEWEST_CONTENTS = 4
};

static bool is_on_page(const Block *block)
{
    return block->shown != SHOWN_ON_TERMINAL && (block->rows.count || block->graph);
}

size_t page_anchor_number(const SheetPage *page, const char *anchor)
{
    return anchor ? (size_t)json_integer_value(json_object_get(page->numbers, anchor)) : 0;
}

static void number_anchors(SheetPage *page, const Sheet *sheet)
{
    EACH (block, &sheet->blocks)
        EACH (row, &block->rows) {
            if (!is_on_page(block) || !row->anchor || page_anchor_number(page, row->anchor))
                continue;
            *APPEND(&page->targets) = row;
            json_object_set_new_nocheck(page->numbers, row->anchor,
                                        json_integer((json_int_t)page->targets.count));
        }
}

static void put_element(const SheetPage *page, const char *name, const char *class,
                        const SheetRow *row)
{
    markup(page->out, "<%s", name);
    if (*class)
        markup(page->out, " class=\"%s\"", class);
    page_put_id(page, row);
    fputc('>', page->out);
    page_put_cell(page, row->cells.items);
    markup(page->out, "</%s>\n", name);
}

static void put_list(const SheetPage *page, const Block *list)
{
    fputs("<ul>\n", page->out);
    EACH (row, &list->rows)
        put_element(page, "li", row->tone > TONE_GOOD ? tone_classes[row->tone] : "", row);
    fputs("</ul>\n", page->out);
}

static void put_tiles(const SheetPage *page, const Block *tiles)
{
    fputs("<div class=\"tiles\">\n", page->out);
    EACH (row, &tiles->rows) {
        const SheetCell *value = &row->cells.items[1];
        markup(page->out, "<div class=\"tile heat%zu\">", (size_t)value->heat);
        put_element(page, "div", "", row);
        fputs("<div>", page->out);
        page_put_cell(page, value);
        fputs("</div></div>\n", page->out);
    }
    fputs("</div>\n", page->out);
}

static void put_callout(const SheetPage *page, const Block *callout)
{
    markup(page->out, "<p class=\"callout %s\">", tone_classes[callout->rows.items->tone]);
    put_element(page, "span", "", callout->rows.items);
    fputs("</p>\n", page->out);
}

static void put_graph(const SheetPage *page, const Block *block)
{
    graph_put(page->out, block->graph);
}

static void put_text(const SheetPage *page, const Block *block)
{
    static const char *const elements[] = {[BLOCK_HEADING] = "h2",
                                           [BLOCK_SUBHEADING] = "h3",
                                           [BLOCK_NOTE] = "p",
                                           [BLOCK_VERBATIM] = "pre"};
    put_element(page, elements[block->kind], block->kind == BLOCK_VERBATIM ? "verbatim" : "",
                block->rows.items);
}

static void put_blocks(const SheetPage *page, const Sheet *sheet)
{
    static void (*const special[])(const SheetPage *,
                                   const Block *) = {[BLOCK_CALLOUT] = put_callout,
                                                     [BLOCK_LIST] = put_list,
                                                     [BLOCK_GRAPH] = put_graph,
                                                     [BLOCK_TILES] = put_tiles,
                                                     [BLOCK_TABLE] = page_put_table};
    size_t sections = 0;
    EACH (block, &sheet->blocks) {
        if (!is_on_page(block))
            continue;
        const char *before = sections ? "</section>\n" : "";
        if (block->kind == BLOCK_HEADING)
            fprintf(page->out, "%s<section id=\"part%zu\">\n", before,
                    (size_t)(block - sheet->blocks.items));
        else if (!sections)
            fputs("<section>\n", page->out);
        sections++;
        (special[block->kind] ? special[block->kind] : put_text)(page, block);
    }
    fputs(sections ? "</section>\n" : "", page->out);
}

static void put_contents(FILE *out, const Sheet *sheet)
{
    size_t headings = 0;
    EACH (block, &sheet->blocks)
        headings += block->kind == BLOCK_HEADING;
    if (headings < FEWEST_CONTENTS)
        return;
    fputs("<nav aria-label=\"Contents\"><ol>\n", out);
    EACH (block, &sheet->blocks)
        if (block->kind == BLOCK_HEADING)
            markup(out, "<li><a href=\"#part%zu\">%s</a></li>\n",
                   (size_t)(block - sheet->blocks.items), block->rows.items->cells.items->text);
    fputs("</ol></nav>\n", out);
}

static void put_verdict(FILE *out, const Sheet *sheet)
{
    markup(out,
           "<header class=\"cover %s\"><small>cloche · %s</small><h1><b>%s</b></h1>"
           "<p class=\"subject\">%s</p><p>%s</p>\n<p class=\"badges\">",
           tone_classes[sheet->tone], sheet->kind, sheet->word, sheet->subject, sheet->conclusion);
    EACH (badge, &sheet->badges)
        markup(out, "<span class=\"verdict %s\">%s</span>", tone_classes[badge->tone], badge->text);
    fputs("</p>\n", out);
}

void sheet_page(const Sheet *sheet, const char *command, const char *seal, bool is_verified,
                FILE *out)
{
    AUTO_JSON json_t *numbers = json_object();
    SheetPage page = {out, numbers, .marks_code = sheet->word != NULL};
    number_anchors(&page, sheet);
    page_open(out, sheet->conclusion);
    if (seal && !is_verified)
        markup(out, "<p class=\"alert fail\">%s</p>", seal);
    if (sheet->word)
        put_verdict(out, sheet);
    else
        markup(out, "<header><small>cloche</small><h2 class=\"%s\">%s</h2>",
               tone_classes[sheet->tone], sheet->conclusion);
    if (*command)
        markup(out, "<p class=\"command\"><code>%s</code></p>", command);
    if (seal && is_verified)
        markup(out, "<p class=\"seal\">%s</p>", seal);
    fputs("</header>\n", out);
    if (sheet->word)
        put_contents(out, sheet);
    put_blocks(&page, sheet);
    fputs("</main></body></html>\n", out);
    free(page.targets.items);
}
