## The same on ragged rows, of which only the answers are scored.
import meshed with block_size = 111, batch_size = 1

rows vocab {
  vocab: ids("q")
  scored vocab: ids("a")
}
