/* The report's style sheet, in light and dark. */
#include "report/page.h"

/* --own is the colour of the series that an element belongs to. */
static const char colours[] =
    ":root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#1b2230;--faint:#5f6b7d;"
    "--rule:#e3e7ed;--axis:#aab3c0;--bars:#b4cdf3;--alert:#c0262d;--alert-back:#fdf0f0;"
    "--c0:#2563c9;--c1:#dd6b10;--c2:#12936f;--c3:#a347ba;--c4:#a88400;--c5:#5f6b7d;"
    "--own:var(--c0)}\n"
    "@media screen and (prefers-color-scheme:dark){:root{--page:#0f131a;--card:#171d27;"
    "--ink:#e6eaf1;--faint:#98a4b6;--rule:#283140;--axis:#566277;--bars:#31507f;--alert:#ff8a8a;"
    "--alert-back:#2b1a1e;--c0:#78aeff;--c1:#ffa552;--c2:#45d0a4;--c3:#d794ec;--c4:#e3cc55;"
    "--c5:#98a4b6}}\n"
    ".c0{--own:var(--c0)}.c1{--own:var(--c1)}.c2{--own:var(--c2)}.c3{--own:var(--c3)}"
    ".c4{--own:var(--c4)}.c5{--own:var(--c5)}\n"
    ".doubtful,.doubt{--own:var(--alert)}.density{--own:var(--ink)}.prior{--own:var(--faint)}"
    ".envelope,.proposal{--own:var(--c1)}.coverage{--own:var(--c3)}.others{--own:var(--axis)}\n";

static const char layout[] =
    "*{box-sizing:border-box}\n"
    "body{max-width:1080px;margin:0 auto;padding:36px 24px 56px;background:var(--page);"
    "color:var(--ink);font:15px/1.5 Inter,system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "header{display:flex;flex-wrap:wrap;gap:12px 40px;align-items:end;"
    "justify-content:space-between}\n"
    "h1{margin:0;font-size:28px;line-height:1.2;letter-spacing:-.02em}\n"
    "h1 small{display:block;margin-bottom:4px;color:var(--c0);font-size:12px;letter-spacing:.09em;"
    "text-transform:uppercase}\n"
    "h2{margin:30px 0 10px;font-size:17px;font-weight:600}\n"
    "dl{display:flex;flex-wrap:wrap;gap:8px 26px;margin:0}dd{margin:0;font-weight:500}\n"
    "dt,th,.note,.keys,footer,figcaption span{color:var(--faint);font-size:13px;font-weight:400}\n"
    ".note{margin:6px 0 10px}h2+.note{margin-top:-8px}footer{margin-top:32px}\n"
    ".alert{color:var(--alert)}figure>p{margin:6px 0 "
    "0;font-size:13px}figure>.note{margin-bottom:0}\n"
    ".notice{margin:18px 0 0;padding:10px 16px;border-left:3px solid var(--alert);"
    "border-radius:4px;background:var(--alert-back)}.notice b{color:var(--alert)}\n"
    "figure,.table,pre{margin:0;border:1px solid var(--rule);border-radius:10px;"
    "background:var(--card);break-inside:avoid}\n"
    ".table{overflow-x:auto}table{width:100%;border-collapse:collapse;"
    "font-variant-numeric:tabular-nums}\n"
    "@media screen{.table{max-height:500px}th{position:sticky;top:0;background:var(--card)}}\n"
    "td,th{padding:8px 18px;text-align:right;white-space:nowrap}\n"
    "td{border-top:1px solid var(--rule)}.remark td{padding-top:0;border:0}\n"
    ".name{text-align:left}.value{font-weight:600}\n"
    ".reason{width:55%;min-width:16em;font-size:13px;text-align:left;white-space:normal}\n"
    "pre{padding:14px 18px;font:13px/1.55 ui-monospace,Menlo,Consolas,monospace;"
    "white-space:pre-wrap}pre+pre{margin-top:12px}\n"
    "details{margin-top:18px;padding-top:14px;border-top:1px solid var(--rule)}\n"
    "summary{cursor:pointer;font-weight:600}details h2{margin-top:18px;font-size:15px}\n"
    ".figures{display:grid;grid-template-columns:repeat(2,minmax(0,1fr));gap:16px}\n"
    "figure{padding:14px 18px}figcaption{display:flex;flex-wrap:wrap;gap:0 16px;margin-bottom:6px;"
    "align-items:baseline;justify-content:space-between}b{font-weight:600}\n"
    "@media (max-width:760px){.figures{grid-template-columns:minmax(0,1fr)}"
    "body{padding:20px 12px}}\n";

static const char charts[] =
    "figure>svg{display:block;width:100%;overflow:visible}\n"
    "text{fill:var(--faint);font-size:23px;text-anchor:middle}.y{text-anchor:end}\n"
    "@media (min-width:761px){figure:only-child{grid-column:1/-1}"
    "figure:only-child>svg{max-width:680px;margin:auto}figure:only-child text{font-size:18px}}\n"
    "path{fill:none;stroke:var(--own);stroke-width:3.6;stroke-linejoin:round;"
    "stroke-linecap:round}\n"
    "path.grid{stroke:var(--rule);stroke-width:2}path.axis{stroke:var(--axis);stroke-width:2}\n"
    "path.bars{fill:var(--bars);stroke:none}path.dots{stroke-width:12}\n"
    "path.band{fill:var(--own);opacity:.2;stroke-width:2}path.trace{opacity:.75;stroke-width:2}\n"
    "path.level{stroke:var(--faint);stroke-width:2;stroke-dasharray:2 9}\n"
    "path.envelope{stroke-width:3}"
    "path.prior,path.proposal{stroke-dasharray:10 10}\n"
    ".keys{display:flex;flex-wrap:wrap;gap:2px 18px}\n"
    ".keys span::before{content:'';display:inline-block;width:16px;margin-right:6px;"
    "border-top:2px solid var(--own);vertical-align:middle}\n"
    ".keys .prior::before,.keys .proposal::before{border-top-style:dashed}\n"
    ".keys .dots::before{width:6px;border-radius:3px;background:var(--own);"
    "height:6px;border:0}\n"
    ".keys .bars::before{border-top:10px solid var(--bars)}\n"
    ".keys .band::before{border-top-width:10px;opacity:.25}\n";

static const char bars[] =
    "circle{fill:var(--own);stroke:var(--card);stroke-width:2}\n"
    "circle.ring{fill:none;stroke:var(--rule);stroke-width:2.4}\n"
    "text.number{fill:var(--card);font-weight:600}\n"
    "figure td,figure th{position:static;padding:4px 0;border:0;font-size:13px}\n"
    "figure td.name{width:1%;max-width:18em;overflow:hidden;text-overflow:ellipsis}\n"
    "figure td:last-child{width:3.5em}figure .track{padding:4px 12px}\n"
    ".track div{min-width:2px;height:14px;border-radius:2px;background:var(--own)}\n"
    ".scores .track{background:linear-gradient(var(--axis) 0 0) center/1px 100% no-repeat}\n"
    ".indices .track{background:linear-gradient(var(--rule) 0 0) center/calc(100% - 24px) 14px "
    "no-repeat}\n"
    ".indices div+div{height:4px;margin-top:-9px;margin-bottom:5px;background:var(--ink)}\n"
    "figure .indices td:last-child{width:10em}\n";

void style_write(FILE *out)
{
    fprintf(out, "<style>\n%s%s%s%s</style>\n", colours, layout, charts, bars);
}
