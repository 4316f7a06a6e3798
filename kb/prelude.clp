; Arithmetic in which nil means unknown: an unknown operand gives an unknown result, and no comparison with it holds.

(deffunction plus (?a ?b) (if (and (numberp ?a) (numberp ?b)) then (+ ?a ?b) else nil))

(deffunction minus (?a ?b) (if (and (numberp ?a) (numberp ?b)) then (- ?a ?b) else nil))

(deffunction times (?a ?b) (if (and (numberp ?a) (numberp ?b)) then (* ?a ?b) else nil))

(deffunction over (?a ?b) (if (and (numberp ?a) (numberp ?b) (<> ?b 0)) then (/ ?a ?b) else nil))

(deffunction size (?a) (if (numberp ?a) then (abs ?a) else nil))

(deffunction hypot (?a ?b) (if (and (numberp ?a) (numberp ?b)) then (sqrt (+ (* ?a ?a) (* ?b ?b))) else nil))

(deffunction below (?a ?b) (and (numberp ?a) (numberp ?b) (< ?a ?b)))

(deffunction at-most (?a ?b) (and (numberp ?a) (numberp ?b) (<= ?a ?b)))

(deffunction same-number (?a ?b) (if (and (numberp ?a) (numberp ?b)) then (= ?a ?b) else (eq ?a ?b)))

; The smaller and the larger of two values pass over an unknown one, so that a running peak needs no first value.

(deffunction smaller (?a ?b) (if (or (not (numberp ?a)) (below ?b ?a)) then ?b else ?a))

(deffunction larger (?a ?b) (if (or (not (numberp ?a)) (below ?a ?b)) then ?b else ?a))

; Pieces and equipment are instances, changed only between events.

(deffunction make (?name ?kind) (instance-address (make-instance ?name of (sym-cat ?kind -kind))))

(deffunction unmake (?name) (unmake-instance ?name) TRUE)
