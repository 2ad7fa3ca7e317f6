<?xml version="1.0" encoding="UTF-8"?>
<!-- Written and labelled by a language model; no item comes from COPA. Each pair of alternatives appears under
     two premises, with each alternative right once, so the alternatives alone say nothing of the answer. -->
<copa-corpus version="1.0">
  <item id="s121" asks-for="cause" most-plausible-alternative="1">
    <p>The pianist soaked her aching wrists.</p>
    <a1>She had practised scales for nine hours.</a1>
    <a2>She had played the concerto flawlessly.</a2>
  </item>
  <item id="s122" asks-for="cause" most-plausible-alternative="2">
    <p>The pianist bowed to the cheering hall.</p>
    <a1>She had practised scales for nine hours.</a1>
    <a2>She had played the concerto flawlessly.</a2>
  </item>
  <item id="s123" asks-for="effect" most-plausible-alternative="2">
    <p>The hikers ran out of water at noon.</p>
    <a1>They put on their headlamps.</a1>
    <a2>They searched for a stream.</a2>
  </item>
  <item id="s124" asks-for="effect" most-plausible-alternative="1">
    <p>The hikers ran out of daylight on the ridge.</p>
    <a1>They put on their headlamps.</a1>
    <a2>They searched for a stream.</a2>
  </item>
  <item id="s125" asks-for="cause" most-plausible-alternative="2">
    <p>The jumper no longer fitted over my head.</p>
    <a1>Moths had got into my wardrobe.</a1>
    <a2>I had boiled it in the wash.</a2>
  </item>
  <item id="s126" asks-for="cause" most-plausible-alternative="1">
    <p>The jumper had small holes in both sleeves.</p>
    <a1>Moths had got into my wardrobe.</a1>
    <a2>I had boiled it in the wash.</a2>
  </item>
  <item id="s127" asks-for="effect" most-plausible-alternative="2">
    <p>The landlord doubled the rent.</p>
    <a1>The tenants had hot showers again.</a1>
    <a2>The tenants looked for a cheaper flat.</a2>
  </item>
  <item id="s128" asks-for="effect" most-plausible-alternative="1">
    <p>The landlord repaired the broken boiler.</p>
    <a1>The tenants had hot showers again.</a1>
    <a2>The tenants looked for a cheaper flat.</a2>
  </item>
  <item id="s129" asks-for="cause" most-plausible-alternative="2">
    <p>The museum guard shouted at the visitor.</p>
    <a1>The visitor could not find the exit.</a1>
    <a2>The visitor touched a tapestry.</a2>
  </item>
  <item id="s130" asks-for="cause" most-plausible-alternative="1">
    <p>The museum guard handed the visitor a map.</p>
    <a1>The visitor could not find the exit.</a1>
    <a2>The visitor touched a tapestry.</a2>
  </item>
  <item id="s131" asks-for="effect" most-plausible-alternative="1">
    <p>The shepherd left the gate unlatched.</p>
    <a1>The sheep strayed onto the road.</a1>
    <a2>The barn filled with wool.</a2>
  </item>
  <item id="s132" asks-for="effect" most-plausible-alternative="2">
    <p>The shepherd sheared the flock.</p>
    <a1>The sheep strayed onto the road.</a1>
    <a2>The barn filled with wool.</a2>
  </item>
  <item id="s133" asks-for="cause" most-plausible-alternative="1">
    <p>The soup was far too salty.</p>
    <a1>The lid fell off the shaker.</a1>
    <a2>The pot had been off the stove for hours.</a2>
  </item>
  <item id="s134" asks-for="cause" most-plausible-alternative="2">
    <p>The soup was stone cold.</p>
    <a1>The lid fell off the shaker.</a1>
    <a2>The pot had been off the stove for hours.</a2>
  </item>
  <item id="s135" asks-for="effect" most-plausible-alternative="2">
    <p>The violinist tightened the string too far.</p>
    <a1>The neighbours banged on the wall.</a1>
    <a2>It snapped with a twang.</a2>
  </item>
  <item id="s136" asks-for="effect" most-plausible-alternative="1">
    <p>The violinist played long past midnight.</p>
    <a1>The neighbours banged on the wall.</a1>
    <a2>It snapped with a twang.</a2>
  </item>
  <item id="s137" asks-for="cause" most-plausible-alternative="2">
    <p>The driver scraped her windscreen before leaving.</p>
    <a1>The light was dazzling her.</a1>
    <a2>The night had been freezing.</a2>
  </item>
  <item id="s138" asks-for="cause" most-plausible-alternative="1">
    <p>The driver lowered her sun visor.</p>
    <a1>The light was dazzling her.</a1>
    <a2>The night had been freezing.</a2>
  </item>
  <item id="s139" asks-for="effect" most-plausible-alternative="2">
    <p>The puppy sat when it was told to.</p>
    <a1>Its owner told it off.</a1>
    <a2>Its owner gave it a biscuit.</a2>
  </item>
  <item id="s140" asks-for="effect" most-plausible-alternative="1">
    <p>The puppy shredded a sofa cushion.</p>
    <a1>Its owner told it off.</a1>
    <a2>Its owner gave it a biscuit.</a2>
  </item>
  <item id="s141" asks-for="cause" most-plausible-alternative="2">
    <p>The chess player resigned the game.</p>
    <a1>He had beaten every rival.</a1>
    <a2>His position was hopeless.</a2>
  </item>
  <item id="s142" asks-for="cause" most-plausible-alternative="1">
    <p>The chess player raised the trophy.</p>
    <a1>He had beaten every rival.</a1>
    <a2>His position was hopeless.</a2>
  </item>
  <item id="s143" asks-for="effect" most-plausible-alternative="2">
    <p>The plumber cleared the blocked drain.</p>
    <a1>Water sprayed across the kitchen.</a1>
    <a2>The sink emptied quickly.</a2>
  </item>
  <item id="s144" asks-for="effect" most-plausible-alternative="1">
    <p>The plumber drilled through a pipe.</p>
    <a1>Water sprayed across the kitchen.</a1>
    <a2>The sink emptied quickly.</a2>
  </item>
  <item id="s145" asks-for="cause" most-plausible-alternative="2">
    <p>The chef's eyes were streaming.</p>
    <a1>Her knife had slipped.</a1>
    <a2>She was breathing in onion fumes.</a2>
  </item>
  <item id="s146" asks-for="cause" most-plausible-alternative="1">
    <p>The chef's thumb was bleeding.</p>
    <a1>Her knife had slipped.</a1>
    <a2>She was breathing in onion fumes.</a2>
  </item>
  <item id="s147" asks-for="effect" most-plausible-alternative="1">
    <p>The photographer forgot to remove the lens cap.</p>
    <a1>The picture was entirely black.</a1>
    <a2>The picture was blurred.</a2>
  </item>
  <item id="s148" asks-for="effect" most-plausible-alternative="2">
    <p>The photographer's hands shook as he pressed the shutter.</p>
    <a1>The picture was entirely black.</a1>
    <a2>The picture was blurred.</a2>
  </item>
  <item id="s149" asks-for="cause" most-plausible-alternative="1">
    <p>The sailors lowered a lifeboat.</p>
    <a1>The hull was filling with water.</a1>
    <a2>The wind had died away.</a2>
  </item>
  <item id="s150" asks-for="cause" most-plausible-alternative="2">
    <p>The sailors started to row their yacht.</p>
    <a1>The hull was filling with water.</a1>
    <a2>The wind had died away.</a2>
  </item>
  <item id="s151" asks-for="effect" most-plausible-alternative="2">
    <p>The shop halved all of its prices.</p>
    <a1>It stayed shut for repairs.</a1>
    <a2>Customers crowded through its doors.</a2>
  </item>
  <item id="s152" asks-for="effect" most-plausible-alternative="1">
    <p>The shop's roof collapsed overnight.</p>
    <a1>It stayed shut for repairs.</a1>
    <a2>Customers crowded through its doors.</a2>
  </item>
  <item id="s153" asks-for="cause" most-plausible-alternative="2">
    <p>The climber's fingers went numb.</p>
    <a1>He had gone without sunscreen.</a1>
    <a2>He had lost his gloves in the snow.</a2>
  </item>
  <item id="s154" asks-for="cause" most-plausible-alternative="1">
    <p>The climber's neck turned red and peeled.</p>
    <a1>He had gone without sunscreen.</a1>
    <a2>He had lost his gloves in the snow.</a2>
  </item>
  <item id="s155" asks-for="effect" most-plausible-alternative="1">
    <p>The council built a bypass around the village.</p>
    <a1>Fewer lorries drove down the high street.</a1>
    <a2>Children had to travel to town for lessons.</a2>
  </item>
  <item id="s156" asks-for="effect" most-plausible-alternative="2">
    <p>The council closed the village's only school.</p>
    <a1>Fewer lorries drove down the high street.</a1>
    <a2>Children had to travel to town for lessons.</a2>
  </item>
  <item id="s157" asks-for="cause" most-plausible-alternative="1">
    <p>The waiter brought a mop.</p>
    <a1>A carafe had tipped over.</a1>
    <a2>The guests had finished dessert.</a2>
  </item>
  <item id="s158" asks-for="cause" most-plausible-alternative="2">
    <p>The waiter brought the bill.</p>
    <a1>A carafe had tipped over.</a1>
    <a2>The guests had finished dessert.</a2>
  </item>
  <item id="s159" asks-for="effect" most-plausible-alternative="1">
    <p>The kite string slipped from the girl's hand.</p>
    <a1>The kite drifted out of sight.</a1>
    <a2>The kite came down beside her.</a2>
  </item>
  <item id="s160" asks-for="effect" most-plausible-alternative="2">
    <p>The girl reeled in the kite string.</p>
    <a1>The kite drifted out of sight.</a1>
    <a2>The kite came down beside her.</a2>
  </item>
  <item id="s161" asks-for="cause" most-plausible-alternative="1">
    <p>The cellar smelled of mould.</p>
    <a1>Its walls were always damp.</a1>
    <a2>Its only bulb had blown.</a2>
  </item>
  <item id="s162" asks-for="cause" most-plausible-alternative="2">
    <p>The cellar was pitch dark.</p>
    <a1>Its walls were always damp.</a1>
    <a2>Its only bulb had blown.</a2>
  </item>
  <item id="s163" asks-for="effect" most-plausible-alternative="1">
    <p>The carpenter sanded the plank.</p>
    <a1>It felt smooth.</a1>
    <a2>It fell into two halves.</a2>
  </item>
  <item id="s164" asks-for="effect" most-plausible-alternative="2">
    <p>The carpenter sawed through the plank.</p>
    <a1>It felt smooth.</a1>
    <a2>It fell into two halves.</a2>
  </item>
  <item id="s165" asks-for="cause" most-plausible-alternative="2">
    <p>The patient's arm was put in plaster.</p>
    <a1>She had a chest infection.</a1>
    <a2>She had fractured a bone.</a2>
  </item>
  <item id="s166" asks-for="cause" most-plausible-alternative="1">
    <p>The patient was given cough syrup.</p>
    <a1>She had a chest infection.</a1>
    <a2>She had fractured a bone.</a2>
  </item>
  <item id="s167" asks-for="effect" most-plausible-alternative="1">
    <p>The squirrel heard a hawk cry overhead.</p>
    <a1>It hid in a hollow trunk.</a1>
    <a2>It buried some for winter.</a2>
  </item>
  <item id="s168" asks-for="effect" most-plausible-alternative="2">
    <p>The squirrel found more acorns than it could eat.</p>
    <a1>It hid in a hollow trunk.</a1>
    <a2>It buried some for winter.</a2>
  </item>
  <item id="s169" asks-for="cause" most-plausible-alternative="2">
    <p>The tourist pointed at the menu without speaking.</p>
    <a1>He had lost his way in the old town.</a1>
    <a2>He did not know the local language.</a2>
  </item>
  <item id="s170" asks-for="cause" most-plausible-alternative="1">
    <p>The tourist asked for directions to the hotel.</p>
    <a1>He had lost his way in the old town.</a1>
    <a2>He did not know the local language.</a2>
  </item>
  <item id="s171" asks-for="effect" most-plausible-alternative="1">
    <p>Jonas pressed snooze five times.</p>
    <a1>He arrived after the meeting had begun.</a1>
    <a2>He arrived before the office had opened.</a2>
  </item>
  <item id="s172" asks-for="effect" most-plausible-alternative="2">
    <p>Jonas set his alarm an hour too early.</p>
    <a1>He arrived after the meeting had begun.</a1>
    <a2>He arrived before the office had opened.</a2>
  </item>
  <item id="s173" asks-for="cause" most-plausible-alternative="1">
    <p>The pond was covered in ice.</p>
    <a1>It had been below zero all week.</a1>
    <a2>A child had tossed in a pebble.</a2>
  </item>
  <item id="s174" asks-for="cause" most-plausible-alternative="2">
    <p>The pond was covered in ripples.</p>
    <a1>It had been below zero all week.</a1>
    <a2>A child had tossed in a pebble.</a2>
  </item>
  <item id="s175" asks-for="effect" most-plausible-alternative="2">
    <p>The editor found the article too long.</p>
    <a1>She dismissed the reporter.</a1>
    <a2>She trimmed three paragraphs.</a2>
  </item>
  <item id="s176" asks-for="effect" most-plausible-alternative="1">
    <p>The editor found the article was copied.</p>
    <a1>She dismissed the reporter.</a1>
    <a2>She trimmed three paragraphs.</a2>
  </item>
  <item id="s177" asks-for="cause" most-plausible-alternative="2">
    <p>Ines changed the lock on her door.</p>
    <a1>The winter holidays had begun.</a1>
    <a2>Her keys had been stolen.</a2>
  </item>
  <item id="s178" asks-for="cause" most-plausible-alternative="1">
    <p>Ines hung a wreath on her door.</p>
    <a1>The winter holidays had begun.</a1>
    <a2>Her keys had been stolen.</a2>
  </item>
  <item id="s179" asks-for="effect" most-plausible-alternative="2">
    <p>The tide came in over the beach.</p>
    <a1>The boats were left lying on the mud.</a1>
    <a2>The sandcastle was washed away.</a2>
  </item>
  <item id="s180" asks-for="effect" most-plausible-alternative="1">
    <p>The tide went out from the bay.</p>
    <a1>The boats were left lying on the mud.</a1>
    <a2>The sandcastle was washed away.</a2>
  </item>
  <item id="s181" asks-for="cause" most-plausible-alternative="1">
    <p>The choir's soloist could only croak.</p>
    <a1>She had caught laryngitis.</a1>
    <a2>The conductor had praised her.</a2>
  </item>
  <item id="s182" asks-for="cause" most-plausible-alternative="2">
    <p>The choir's soloist blushed and beamed.</p>
    <a1>She had caught laryngitis.</a1>
    <a2>The conductor had praised her.</a2>
  </item>
  <item id="s183" asks-for="effect" most-plausible-alternative="2">
    <p>The electrician touched a live wire.</p>
    <a1>The lights came back on.</a1>
    <a2>He got a painful jolt.</a2>
  </item>
  <item id="s184" asks-for="effect" most-plausible-alternative="1">
    <p>The electrician replaced the blown fuse.</p>
    <a1>The lights came back on.</a1>
    <a2>He got a painful jolt.</a2>
  </item>
  <item id="s185" asks-for="cause" most-plausible-alternative="2">
    <p>The dentist drilled the boy's molar.</p>
    <a1>His teeth were crooked.</a1>
    <a2>Sweets had caused a cavity.</a2>
  </item>
  <item id="s186" asks-for="cause" most-plausible-alternative="1">
    <p>The dentist fitted the boy with braces.</p>
    <a1>His teeth were crooked.</a1>
    <a2>Sweets had caused a cavity.</a2>
  </item>
  <item id="s187" asks-for="effect" most-plausible-alternative="1">
    <p>A spark landed in the dry hay.</p>
    <a1>The barn went up in flames.</a1>
    <a2>The bales began to rot.</a2>
  </item>
  <item id="s188" asks-for="effect" most-plausible-alternative="2">
    <p>A downpour drenched the stacked hay.</p>
    <a1>The barn went up in flames.</a1>
    <a2>The bales began to rot.</a2>
  </item>
  <item id="s189" asks-for="cause" most-plausible-alternative="2">
    <p>The audience left before the interval.</p>
    <a1>The show was a delight.</a1>
    <a2>The show was dreadfully dull.</a2>
  </item>
  <item id="s190" asks-for="cause" most-plausible-alternative="1">
    <p>The audience demanded an encore.</p>
    <a1>The show was a delight.</a1>
    <a2>The show was dreadfully dull.</a2>
  </item>
  <item id="s191" asks-for="effect" most-plausible-alternative="1">
    <p>The angler felt a tug on the line.</p>
    <a1>She pulled in a trout.</a1>
    <a2>She went home with an empty bucket.</a2>
  </item>
  <item id="s192" asks-for="effect" most-plausible-alternative="2">
    <p>The angler sat all day without a bite.</p>
    <a1>She pulled in a trout.</a1>
    <a2>She went home with an empty bucket.</a2>
  </item>
  <item id="s193" asks-for="cause" most-plausible-alternative="1">
    <p>The clock in the hall stopped ticking.</p>
    <a1>Nobody had wound it.</a1>
    <a2>It was exactly noon.</a2>
  </item>
  <item id="s194" asks-for="cause" most-plausible-alternative="2">
    <p>The clock in the hall chimed twelve times.</p>
    <a1>Nobody had wound it.</a1>
    <a2>It was exactly noon.</a2>
  </item>
  <item id="s195" asks-for="effect" most-plausible-alternative="2">
    <p>The factory poured chemicals into the lake.</p>
    <a1>More anglers came to the shore.</a1>
    <a2>Dead fish washed up on the shore.</a2>
  </item>
  <item id="s196" asks-for="effect" most-plausible-alternative="1">
    <p>The park rangers released young carp into the lake.</p>
    <a1>More anglers came to the shore.</a1>
    <a2>Dead fish washed up on the shore.</a2>
  </item>
  <item id="s197" asks-for="cause" most-plausible-alternative="2">
    <p>The baby spat out the puree.</p>
    <a1>Her first tooth was coming through.</a1>
    <a2>She disliked the taste of spinach.</a2>
  </item>
  <item id="s198" asks-for="cause" most-plausible-alternative="1">
    <p>The baby chewed on a rubber ring.</p>
    <a1>Her first tooth was coming through.</a1>
    <a2>She disliked the taste of spinach.</a2>
  </item>
  <item id="s199" asks-for="effect" most-plausible-alternative="2">
    <p>The lorry driver ignored the speed limit.</p>
    <a1>He parked for a short sleep.</a1>
    <a2>A patrol car pulled him over.</a2>
  </item>
  <item id="s200" asks-for="effect" most-plausible-alternative="1">
    <p>The lorry driver grew drowsy.</p>
    <a1>He parked for a short sleep.</a1>
    <a2>A patrol car pulled him over.</a2>
  </item>
</copa-corpus>
