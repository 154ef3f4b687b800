# Says yes where the context holds nearly all of the claim's longer words.

def words: [ascii_downcase | splits("[^a-z0-9]+") | select(length > 3)];

def holds:
  (.candidate // .query | words) as $wanted
  | ($wanted - (.context | words) | length) * 5 <= ($wanted | length);

# The greeting, then one line for each request. A rationale counts code points, as `length` does.
{protocol: 1, device: "cpu"},
(
  inputs
  | (if .task == "fever" then ["SUPPORTS", "REFUTES"] else ["True", "False"] end) as [$yes, $no]
  | {
      predictions: [
        .examples[] | {id, answer: (if holds then $yes else $no end), rationale: [[0, (.context | length)]]}
      ]
    }
)
