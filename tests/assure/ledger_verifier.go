// Checks a proof from `cloche ledger prove` with the code that guards Go's checksum database.
// usage: ledger_verifier VERIFIER_KEY < PROOF
package main

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type proof struct {
	Checkpoint, Since string
	Path              []string
	Entries           []struct {
		Index int64
		Entry string
		Path  []string
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func open(checkpoint string) tlog.Tree {
	verifier, err := note.NewVerifier(os.Args[1])
	must(err)
	opened, err := note.Open([]byte(checkpoint), note.VerifierList(verifier))
	must(err)
	lines := strings.Split(opened.Text, "\n")
	size, err := strconv.ParseInt(lines[1], 10, 64)
	must(err)
	root, err := tlog.ParseHash(lines[2])
	must(err)
	return tlog.Tree{N: size, Hash: root}
}

func hashes(path []string) []tlog.Hash {
	result := make([]tlog.Hash, len(path))
	for i, text := range path {
		_, err := hex.Decode(result[i][:], []byte(text))
		must(err)
	}
	return result
}

func main() {
	var given proof
	must(json.NewDecoder(os.Stdin).Decode(&given))
	tree := open(given.Checkpoint)
	for _, item := range given.Entries {
		leaf := tlog.RecordHash([]byte(item.Entry))
		must(tlog.CheckRecord(hashes(item.Path), tree.N, tree.Hash, item.Index, leaf))
	}
	if len(given.Entries) == 0 {
		earlier := open(given.Since)
		must(tlog.CheckTree(hashes(given.Path), tree.N, tree.Hash, earlier.N, earlier.Hash))
	}
	fmt.Println("ok")
}
