// Each script holds the whole tree, so that a Tab starts no process. All three walk the typed words
// down the tree, step over the values of flags, and leave values and whatever follows "--" to file names.
import { usageError } from "../../system/errors.js";
import { shellWord } from "../../system/text.js";
import type { Entry } from "../entry.js";
import { commandTree, type Node, type Word } from "./tree.js";

const names = (words: Word[]): string => words.map(({ word }) => word).join(" ");
const valued = ({ flags }: Node): string => names(flags.filter(({ takesValue }) => takesValue));

function shellTable(nodes: Node[], list: (words: Word[]) => string): string {
  const cases = nodes.map(
    (node) =>
      `    '${node.path}') verbs=(${list(node.words)}); flags=(${list(node.flags)}); valued=' ${valued(node)} ' ;;`,
  );
  return `_loopx_at() {\n  case $1 in\n${cases.join("\n")}\n    *) return 1 ;;\n  esac\n}`;
}

function bash(nodes: Node[]): string {
  return `${shellTable(nodes, names)}
_loopx() {
  local at=loopx verbs flags valued word skip= i current=\${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=()
  _loopx_at "$at"
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=\${COMP_WORDS[i]}
    if [[ $skip ]]; then [[ $word == = ]] || skip=
    elif [[ $word == -- ]]; then return 0
    elif [[ $valued == *" $word "* ]]; then skip=1
    elif _loopx_at "$at $word"; then at="$at $word"
    elif [[ $word != -* ]]; then verbs=()
    fi
  done
  [[ $skip ]] && return 0
  [[ $current == -* ]] && verbs=("\${flags[@]}")
  COMPREPLY=($(compgen -W "\${verbs[*]}" -- "$current"))
}
complete -o default -F _loopx loopx`;
}

function zsh(nodes: Node[]): string {
  const described = (words: Word[]): string =>
    words.map(({ word, help }) => shellWord(help ? `${word}:${help}` : word)).join(" ");
  return `#compdef loopx
${shellTable(nodes, described)}
_loopx() {
  local at=loopx valued word skip=
  local -a verbs flags
  _loopx_at "$at"
  for word in "\${(@)words[2,CURRENT-1]}"; do
    if [[ -n $skip ]]; then skip=
    elif [[ $word == -- ]]; then skip=1; break
    elif [[ $valued == *" $word "* ]]; then skip=1
    elif _loopx_at "$at $word"; then at="$at $word"
    elif [[ $word != -* ]]; then verbs=()
    fi
  done
  if [[ -n $skip ]]; then _files
  elif [[ $PREFIX == -* ]]; then _describe option flags
  elif (( $#verbs )); then _describe command verbs
  else _files
  fi
}
if [[ $funcstack[1] == _loopx ]]; then _loopx "$@"; else compdef _loopx loopx; fi`;
}

function fish(nodes: Node[]): string {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
  const rules = nodes.flatMap(({ path, words, flags }) => {
    const rule = `complete -c loopx -n '__loopx_at "${path}"'`;
    return [
      ...words.map(({ word, help }) => `${rule} -f -a ${word} -d ${quoted(help)}`),
      ...flags.map(
        ({ word, help, takesValue }) => `${rule} -l ${word.slice(2)}${takesValue ? " -r -F" : ""} -d ${quoted(help)}`,
      ),
    ];
  });
  return `function __loopx_at
  set -l at loopx
  set -l skip 0
  for word in (commandline -opc)[2..-1]
    if test $skip = 1
      set skip 0
    else if test "$word" = --
      return 1
    else if contains -- $word ${valued(nodes[0] as Node)}
      set skip 1
    else if contains -- "$at $word" ${nodes.map(({ path }) => quoted(path)).join(" ")}
      set at "$at $word"
    end
  end
  test "$at" = "$argv[1]"
end
${rules.join("\n")}`;
}

export async function completionScript(catalog: Entry[], shell = ""): Promise<{ shell: string; script: string }> {
  const render = [bash, zsh, fish][["bash", "zsh", "fish"].indexOf(shell)];
  if (!render) throw usageError("Name the shell: bash, zsh or fish.");
  return { shell, script: render(await commandTree(catalog)) };
}
