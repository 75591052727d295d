#!/usr/bin/env bats
# report.html, as Chromium lays it out.
# shellcheck disable=SC2154

load ../../lib/common
load ../../lib/analyzer

# page_has JS_CONDITION [WIDTH]: it holds in the report, in a frame of that width.
page_has() {
    cat >"$OUT/probe.html" <<END
<iframe src="report.html" width="${2:-1200}" height="800"></iframe><output></output>
<script>
onload = () => {
    const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
    const text = page.body.innerText, root = page.documentElement;
    const fits = root.scrollWidth <= root.clientWidth;
    const drawn = all("figure").every(figure => [...figure.querySelectorAll(".curve")].some(
        curve => curve.getBBox().width > 500));
    document.querySelector("output").textContent = "result=" + Boolean($1);
};
</script>
END
    run -0 --separate-stderr chromium --headless --no-sandbox --disable-gpu \
        --disable-background-networking --allow-file-access-from-files \
        --user-data-dir="$BATS_TEST_TMPDIR/profile" --dump-dom "file://$OUT/probe.html"
    [[ $output == *'<output>result=true</output>'* ]]
}

@test "a report shows the verdict, shaded faults and marked findings, and log text stays text" {
    synthetic_run servers=2 clients=2 dead=1
    insert_line "$CLIENT" 1700000005 "$(library_line ERROR "<img src=x><script>$(printf 'w%.0s' {1..300})")"
    judge 1
    page_has 'page.querySelector("h1").innerText.startsWith("FAIL") && text.includes("never resumed")
        && all("figure").length == 4 && drawn && all("figure:first-of-type rect.fault").length == 2
        && all("svg a").length == 8
        && all("svg a").every(mark => page.querySelector(mark.getAttribute("href")))
        && text.includes("<img src=x><script>") && !all("img, script, link, [src]").length
        && text.includes("local_ack_timeout_err") && text.includes("my scenario.json") && fits'
    page_has fits 400
}

@test "64 processes over 24 hours with 700 faults make a small, short page" {
    synthetic_run servers=2 clients=62 seconds=86400 interval=60 period=120 cycles=700 detect=0
    judge 0 -t 5m
    (($(stat -c %s "$OUT/report.html") < 5000000))
    page_has 'all("figure").length == 4 && drawn && fits && root.scrollHeight < 4000
        && text.includes("20 h") && text.includes("700 faults")'
}

@test "a week with 50,000 faults and a failure makes a small page, with a timeline" {
    synthetic_run seconds=604800 interval=6 period=12 cycles=50000 down=1 detect=0
    insert_line "$CLIENT" 1700500000 "$(library_line ERROR 'on the sixth day')"
    judge 1 -t 5m
    (($(stat -c %s "$OUT/report.html") < 1000000))
    page_has 'all("figure").length == 4 && drawn && fits && root.scrollHeight < 5000
        && all("#timeline .finding-row").length == 1 && all("#timeline .fault-row").length >= 2
        && text.includes("50,000") && text.includes("on the sixth day")'
    page_has fits 400
}
