//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withModel returns a shell whose folder has m.krige, and a file named old.
func withModel(t *testing.T) (s shell, old string) {
	s = newShell(t)
	s.write("old", "precious\n")
	s.run(0, "fit - -target latency -o m.krige", latencies(12))
	return s, filepath.Join(s.folder, "old")
}

func TestADescriptorIsWrittenThrough(t *testing.T) {
	s, old := withModel(t)
	f := must(os.OpenFile(old, os.O_WRONLY|os.O_APPEND, 0))
	defer f.Close()
	toStdout, toThird := s.command("predict m.krige - -o /dev/stdout"), s.command("predict m.krige - -o /dev/fd/3")
	toStdout.Stdin, toStdout.Stdout = strings.NewReader("1,south,2\n"), f
	toThird.Stdin, toThird.ExtraFiles = strings.NewReader("3,south,4\n"), []*os.File{f}
	succeed(t, toStdout.Run())
	succeed(t, toThird.Run())
	s.contains(string(s.read("old")), "precious\nload,", "\n1,south,2,", "\n3,south,4,")
}

func TestAReplacedFileKeepsItsOwnerModeAndLink(t *testing.T) {
	s, old := withModel(t)
	succeed(t, os.Symlink("old", filepath.Join(s.folder, "link")))
	succeed(t, os.Chmod(old, 0o640))
	if os.Getuid() == 0 {
		succeed(t, os.Chown(old, 1234, 5678))
	}
	before := must(os.Stat(old)).Sys().(*syscall.Stat_t)
	s.run(1, "predict m.krige - -o link", strings.Repeat("1,south,2\n", batch)+"bad,south,2\n")
	s.contains(string(s.read("old")), "precious")
	s.run(0, "predict m.krige - -o link", "1,south,2\n")
	s.contains(string(s.read("old")), "1,south,2,")
	after := must(os.Stat(old)).Sys().(*syscall.Stat_t)
	if after.Uid != before.Uid || after.Gid != before.Gid || after.Mode != before.Mode {
		t.Errorf("it was %+v, and is %+v", before, after)
	}
}

func TestAnUnwritableOutputIsFoundBeforeReading(t *testing.T) {
	s, old := withModel(t)
	succeed(t, os.Chmod(old, 0o444))
	for path, want := range map[string]string{"old": "read-only", ".": "folder", "old/m.krige": "folder"} {
		_, message := s.run(1, "fit - -o "+path, "") // which is no table
		s.contains(message, "cannot write "+path, want)
	}
	s.contains(string(s.read("old")), "precious")
}

func TestASignalLeavesTheOldFileAndNoObstacle(t *testing.T) {
	s, _ := withModel(t)
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGKILL} {
		if signal.Ignored(sig) {
			continue // by the command too, as under nohup
		}
		cmd := s.command("predict m.krige - -o old")
		in := must(cmd.StdinPipe())
		succeed(t, cmd.Start())
		// This is more than the pipe and the file's head hold, so the command is writing by the end.
		must(io.WriteString(in, strings.Repeat("1,south,2"+strings.Repeat(" ", 100)+"\n", 2*batch)))
		succeed(t, cmd.Process.Signal(sig))
		err := cmd.Wait()
		files := must(os.ReadDir(s.folder))
		cleaned := cmd.ProcessState.ExitCode() == 128+int(sig) && len(files) == 2
		if cleaned == (sig == syscall.SIGKILL) || string(s.read("old")) != "precious\n" {
			t.Errorf("after %v, it ended with %v and left %v", sig, err, files)
		}
	}
	s.run(0, "predict m.krige - -o old", "1,south,2\n")
}

func TestAPipeGetsEachAnswerAsItsRowComes(t *testing.T) {
	s, _ := withModel(t)
	for _, header := range []string{"", "Our loads\nload,region,size\n"} {
		cmd := s.command("predict m.krige -")
		in, out := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))
		succeed(t, cmd.Start())
		defer time.AfterFunc(5*time.Minute, func() { cmd.Process.Kill() }).Stop() // ends a deadlock
		must(io.WriteString(in, header))
		for i, row := range []string{"1.5,south,2", "3,,4", "5,south,6"} {
			must(io.WriteString(in, row+"\n\n"))
			if i == 0 {
				s.contains(must(out.ReadString('\n')), "mean")
			}
			s.contains(must(out.ReadString('\n')), row+",")
		}
		succeed(t, in.Close())
		succeed(t, cmd.Wait())
	}
}
