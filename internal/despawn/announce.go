package despawn

// Announce tells the store that an entity's despawn is known. From its next update
// on, the store does not guess the entity past its last pose.
func Announce[ID any](store Store[ID], id ID) {
	q := store.despawnQueue()
	q.announced = append(q.announced, id)
}

// TakeAnnounced returns the entities announced since the last call. The next
// [Announce] reuses the slice.
func TakeAnnounced[ID any](q *Queue[ID]) []ID {
	taken := q.announced
	q.announced = taken[:0]
	return taken
}
