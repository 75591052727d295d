# results.json, and from it the console lines, the Markdown summary and JUnit.
include "known";

def words: {pass: "ok", fixed: "now works", known: "known", fail: "FAIL", inconclusive: "inconclusive"};

def is_traffic: .cell | contains("-server-");

# The releases with which nothing was seen to work, since all is known to fail. Equal figures in
# ucx_info say nothing of data, so they count only where no traffic was asked for.
def unproven:
  [group_by(.release)[] | (map(select(is_traffic)) | select(. != [])) // .
   | select(all(.status == "known"))[0].release];

def unproven_text: "Nothing was seen to work with \(.): its cells only failed as is known.";

# The input is the releases, the one under test first. A cell that left no result is inconclusive.
def collect($results; $container):
  (traffic_cells | map(select(is_chosen))) as $cells
  | [.[1:][].name as $release | ($results | map(select(.release == $release))) as $own
     | $own[],
       (if $own == [] and $cells == [] then "bandwidth-and-overhead" else ($cells - [$own[].cell])[] end
        | {$release, cell: ., status: "inconclusive",
           problems: ["not run: the run was interrupted, or --cells names no transport here"]})]
    as $all
  | ($all | unproven) as $unproven
  | {v: 1,
     verdict: (first(("fail", "inconclusive") | select(IN($all[].status)))
               // if $unproven == [] then "pass" else "inconclusive" end),
     $unproven,
     ucx: .[0], against: .[1:], $container,
     environment: (env | with_entries(select(.key | startswith("UCX_")))),
     results: $all};

def explanation:
  if .status == "fixed" then "listed as a known incompatibility, but works. The entry says: \(.reason)"
  elif .status == "known" then .reason
  else .problems[0] // "" end;

def console_line:
  def pad($width): . + " " * ([$width - length, 1] | max);
  select(is_traffic or .status != "pass")
  | (.release | pad(9)) + (.cell | pad(30))
    + if .status == "pass" then "ok"
      elif .status == "known" then "known: \(.problems[0][:100])"
      else "\(words[.status]): \(explanation)" end;

def count($status): .results | map(select(.status == $status)) | length;

def headline:
  "\(.verdict | ascii_upcase): \(count("pass")) ok, \(count("known")) known, "
  + "\(count("fixed")) known but now working, \(count("fail")) failed, "
  + "\(count("inconclusive")) inconclusive."
  + (.unproven | map(" " + unproven_text) | join(""));

def printable: explode | map(if . < 32 or . == 127 or . == 65534 or . == 65535 then 32 else . end) | implode;

def md: printable | gsub("(?<mark>[\\\\`*_|~#$\\[\\]])"; "\\\(.mark)") | @html | gsub("&(#39|apos);"; "'");

def table($header; rows): ($header, ($header | map("---")), rows) | "| \(join(" | ")) |";

def markdown:
  . as $run
  | [.against[].name] as $names
  | (reduce (.results[].reason // empty) as $reason ([]; . + ([$reason] - .))) as $reasons
  | def mark:
      if . == null then "-"
      elif .reason then "\(words[.status]) (\(.reason as $reason | $reasons | index([$reason]) + 1))"
      else words[.status] end;
    def row($cell):
      [$cell | md] + [$names[] as $name
                      | $run.results | map(select(.release == $name and .cell == $cell))[0] | mark];
    def section($title; lines): [lines] | select(. != []) | "", "## \($title)", "", .[];
    def listed($status):
      .results[] | select(.status == $status)
      | "- \(.release), \(.cell | md): \(explanation | md)\(if .logs then " (\(.logs | md))" else "" end)";
  "# Wire compatibility of UCX \(.ucx.version)", "", headline, "",
  table(["Cell"] + $names;
        (traffic_cells[] | select(IN($run.results[].cell))),
        (.results | map(select(is_traffic | not).cell) | unique[])
        | row(.)),
  section("Unknown incompatibilities"; listed("fail")),
  section("Inconclusive"; listed("inconclusive")),
  section("Known, but now working"; listed("fixed")),
  section("Known incompatibilities"; $reasons | to_entries[] | "\(.key + 1). \(.value | md)"),
  section("Transports that only one side has";
          .against[] as $other | ([.ucx, $other], [$other, .ucx])
          | ((.[0].transports | keys) - (.[1].transports | keys)) as $only | select($only != [])
          | "- In \(.[0].name) and not in \(.[1].name): \($only | join(", ") | md)"),
  section("Libraries";
          table(["UCX", "Library"];
                ["\(.ucx.name), under test", (.ucx.library | md)],
                (.against[] | [.name, (.library | md)])));

def xml: printable | @html;

def junit_case:
  def evidence:
    .problems[],
    (("server", "client") as $role | .[$role] // empty | select(.version)
     | "\($role): UCX \(.version) from \(.library), over \(.transports | join(", "))"),
    (.logs // empty | "logs: \(.)");
  {known: "skipped", fail: "failure", inconclusive: "error"}[.status] as $element
  | "    <testcase classname=\"against \(.release)\" name=\"\(.release) \(.cell | xml)\">",
    if $element then "      <\($element) message=\"\(explanation | xml)\"/>" else empty end,
    "      <system-out>\([(select(.status == "fixed") | explanation), evidence | xml] | join("\n"))</system-out>",
    "    </testcase>";

def junit:
  def counts:
    "tests=\"\(.results | length)\" failures=\"\(count("fail"))\" errors=\"\(count("inconclusive"))\"";
  .results += [.unproven[] | {release: ., cell: "any-cell-works", status: "inconclusive",
                              problems: [unproven_text]}]
  | "<?xml version=\"1.0\" encoding=\"UTF-8\"?>",
  "<testsuites name=\"wire compatibility\" \(counts)>",
  (.against[].name as $name | .results |= map(select(.release == $name))
   | "  <testsuite name=\"UCX \(.ucx.version) against \($name)\" \(counts) skipped=\"\(count("known"))\">",
     (.results[] | junit_case),
     "  </testsuite>"),
  "</testsuites>";
